// archway completions bash|zsh|fish. The scripts hold no names: see complete.h.
#include "cli/complete.h"
#include "os/terminal.h"

static const char BASH[] =
    "# Completes archway in bash.\n"
    "_archway() {\n"
    "    local words=() starts=() lines line=$COMP_LINE word i\n"
    "    # Bash also splits at = and :, so join what no space parted.\n"
    "    for ((i = 0; i <= COMP_CWORD; i++)); do\n"
    "        word=${COMP_WORDS[i]}\n"
    "        if ((i)) && [[ $line != [[:space:]]* ]]; then\n"
    "            words[${#words[@]} - 1]+=$word\n"
    "        else\n"
    "            words+=(\"$word\") starts+=(\"$i\")\n"
    "        fi\n"
    "        line=${line#*\"$word\"}\n"
    "    done\n"
    "    words=(\"${words[@]//[\\\\\\\"\\']/}\")\n"
    "    words=(\"${words[@]/#\\~\\//$HOME/}\")\n"
    "    mapfile -t lines < <(\"${words[0]}\" " COMPLETE_WORD " \"${words[@]:1}\" 2>/dev/null)\n"
    "    COMPREPLY=()\n"
    "    case ${lines[0]-} in\n"
    "    files) compopt -o default ;;\n"
    "    folders) compopt -o dirnames ;;\n"
    "    command*)\n"
    "        if declare -F _command_offset >/dev/null; then\n"
    "            _command_offset \"${starts[${lines[0]#* }]}\"\n"
    "        elif ((${lines[0]#* } == ${#words[@]} - 1)); then\n"
    "            mapfile -t COMPREPLY < <(compgen -c -- \"$2\")\n"
    "        else\n"
    "            compopt -o default\n"
    "        fi\n"
    "        ;;\n"
    "    words) for line in \"${lines[@]:1}\"; do COMPREPLY+=(\"${line%%$'\\t'*}\"); done ;;\n"
    "    esac\n"
    "}\n"
    "complete -F _archway archway\n";

static const char ZSH[] =
    "#compdef archway\n"
    "_archway() {\n"
    "    local -a lines offers typed=(\"${(@Q)words[1,CURRENT-1]}\" \"${(Q)PREFIX}\")\n"
    "    typed=(\"${(@)typed/#\\~\\//$HOME/}\")\n"
    "    lines=(\"${(@f)$(\"$typed[1]\" " COMPLETE_WORD " \"${(@)typed[2,-1]}\" 2>/dev/null)}\")\n"
    "    [[ $lines[1] == command* ]] || compset -P 1 '-*='\n"
    "    case $lines[1] in\n"
    "    files) _files ;;\n"
    "    folders) _files -/ ;;\n"
    "    command*)\n"
    "        shift ${lines[1]#* } words\n"
    "        ((CURRENT -= ${lines[1]#* }))\n"
    "        _normal\n"
    "        ;;\n"
    "    words)\n"
    "        offers=(${${lines[2,-1]%$'\\t'}/$'\\t'/:})\n"
    "        _describe archway offers\n"
    "        ;;\n"
    "    esac\n"
    "}\n"
    "if [[ $funcstack[1] == _archway ]]; then _archway \"$@\"; else compdef _archway archway; fi\n";

static const char FISH[] =
    "# Completes archway in fish.\n"
    "function __archway_complete\n"
    "    set -l typed (commandline -opc | string replace -r '^~/' $HOME/)\n"
    "    set -l partial (commandline -ct)\n"
    "    set -l lines ($typed[1] " COMPLETE_WORD " $typed[2..-1] \"$partial\" 2>/dev/null)\n"
    "    set -l flag (string match -r -- '^-[^=]*=' \"$partial\")\n"
    "    set -l value (string replace -r -- '^-[^=]*=' '' \"$partial\")\n"
    "    set -l offers\n"
    "    switch \"$lines[1]\"\n"
    "        case files\n"
    "            set offers (__fish_complete_path \"$value\")\n"
    "        case folders\n"
    "            set offers (__fish_complete_directories \"$value\")\n"
    "        case 'command *'\n"
    "            set -e typed[1..(string replace 'command ' '' $lines[1])]\n"
    "            complete -C (string join -- ' ' (string escape -- $typed) \"$partial\")\"\"\n"
    "        case words\n"
    "            set offers $lines[2..-1]\n"
    "    end\n"
    "    string join -- \\n \"$flag\"$offers\n"
    "end\n"
    "complete -c archway -f -a '(__archway_complete)'\n";

static int run_completions(Invocation *invocation)
{
    const char *shell = invocation->words.items[0];
    terminal_write_output(bytes_of(str_equal(shell, "bash")  ? BASH
                                   : str_equal(shell, "zsh") ? ZSH
                                                             : FISH));
    return EXIT_DONE;
}

const CliCommand COMPLETIONS_COMMAND = {
    .name = "completions",
    .usage = "bash|zsh|fish",
    .summary = "Print a shell's completion script",
    .details = "It completes commands, flags, their values and the manifest's variants.",
    .example = "source <(archway completions bash)",
    .reads_no_settings = true,
    .run = run_completions,
};
