#include "compiler/nvcc_command.h"

#include "base/path.h"
#include "format/quoting.h"
#include "format/response_file.h"
#include "os/env.h"
#include "os/file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    OPTION_FILE_DEPTH = 15,
    ALL_CORES = 1024
};

typedef enum Role {
    ROLE_FLAG,
    ROLE_VALUE,
    ROLE_PATH,
    ROLE_STAGE,
    ROLE_LINK,
    ROLE_DEVICE_LINK,
    ROLE_FORWARD, // unknown options go to the host compiler
    ROLE_OUTPUT,
    ROLE_LANGUAGE,
    ROLE_HOST,
    ROLE_ALL_DEPS,
    ROLE_USER_DEPS,
    ROLE_PHONY_DEPS,
    ROLE_DEPFILE,
    ROLE_TARGET,
    ROLE_THREADS,
    ROLE_SPLIT,
    ROLE_OPTION_FILE,
    ROLE_KEEP,        // writes more files
    ROLE_UNSUPPORTED, // does something that its plan doesn't show
} Role;

// Each row lists names, with a space before and after each.
static const struct {
    Role role;
    bool takes_value;
    const char *names;
} OPTIONS[] = {
    {ROLE_PATH, true,
     " -I --include-path -isystem --system-include -include --pre-include -L --library-path "},
    {ROLE_VALUE, true,
     " -D --define-macro -U --undefine-macro -l --library -O --optimize -gencode --generate-code"
     " -arch --gpu-architecture -code --gpu-code -Xcompiler --compiler-options -Xptxas"
     " --ptxas-options -Xfatbin --fatbin-options -Xcudafe --cudafe-options -Xcicc --cicc-options"
     " -Xlinker --linker-options -Xnvlink --nvlink-options -Xarchive --archive-options -std --std"
     " -rdc --relocatable-device-code -maxrregcount --maxrregcount -Werror --Werror -ftz --ftz"
     " -prec-div --prec-div -prec-sqrt --prec-sqrt -fmad --fmad -default-stream --default-stream"
     " -diag-error --diag-error -diag-suppress --diag-suppress -diag-warn --diag-warn -m --machine"
     " -cudart --cudart -cudadevrt --cudadevrt -target-dir --target-directory -opt-info"
     " --optimization-info -Ofc --Ofast-compile -dopt --dopt -ftemplate-depth --ftemplate-depth"
     " -ftemplate-backtrace-limit --ftemplate-backtrace-limit -static-global-template-stub"
     " --static-global-template-stub -device-entity-has-hidden-visibility"
     " --device-entity-has-hidden-visibility -e --entries -brief-diag --brief-diagnostics -jtd"
     " --jump-table-density -device-stack-protector --device-stack-protector -compress-mode"
     " --compress-mode -sanitize --sanitize -arbin --archiver-binary "},
    {ROLE_FLAG, false,
     " -g --debug -G --device-debug -lineinfo --generate-line-info -use_fast_math --use_fast_math"
     " -expt-relaxed-constexpr --expt-relaxed-constexpr -extended-lambda --extended-lambda"
     " -expt-extended-lambda --expt-extended-lambda -w --disable-warnings -m64 --m64 -shared"
     " --shared -dlto --dlink-time-opt -lto --lto -gen-opt-lto --gen-opt-lto -pg --profile -noeh"
     " --no-exceptions -allow-unsupported-compiler --allow-unsupported-compiler -nohdinitlist"
     " --no-host-device-initializer-list -nohdmoveforward --no-host-device-move-forward"
     " -extra-device-vectorization --extra-device-vectorization -keep-device-functions"
     " --keep-device-functions -src-in-ptx --source-in-ptx -restrict --restrict -Wreorder"
     " --Wreorder -Wdefault-stream-launch --Wdefault-stream-launch -Wmissing-launch-bounds"
     " --Wmissing-launch-bounds -Wext-lambda-captures-this --Wext-lambda-captures-this"
     " -Wno-deprecated-declarations --Wno-deprecated-declarations -Wno-deprecated-gpu-targets"
     " --Wno-deprecated-gpu-targets -res-usage --resource-usage -ewp --extensible-whole-program"
     " -no-compress --no-compress -err-no --display-error-number -no-err-no"
     " --no-display-error-number -nodlink --no-device-link -reloc-ptx --relocatable-ptx"
     " -forward-unknown-to-host-linker --forward-unknown-to-host-linker "},
    {ROLE_STAGE, false,
     " -c --compile -dc --device-c -dw --device-w -ptx --ptx -cubin --cubin -fatbin --fatbin "},
    {ROLE_LINK, false, " -link --link "},
    {ROLE_DEVICE_LINK, false, " -dlink --device-link "},
    {ROLE_FORWARD, false,
     " -forward-unknown-to-host-compiler --forward-unknown-to-host-compiler -forward-unknown-opts"
     " --forward-unknown-opts "},
    {ROLE_OUTPUT, true, " -o --output-file "},
    {ROLE_LANGUAGE, true, " -x --x "},
    {ROLE_HOST, true, " -ccbin --compiler-bindir "},
    {ROLE_ALL_DEPS, false, " -MD --generate-dependencies-with-compile "},
    {ROLE_USER_DEPS, false, " -MMD --generate-nonsystem-dependencies-with-compile "},
    {ROLE_PHONY_DEPS, false, " -MP --generate-dependency-targets "},
    {ROLE_DEPFILE, true, " -MF --dependency-output "},
    {ROLE_TARGET, true, " -MT --dependency-target-name "},
    {ROLE_THREADS, true, " -t --threads "},
    {ROLE_THREADS, false, " -jobserver --jobserver "},
    {ROLE_SPLIT, true,
     " -split-compile --split-compile -split-compile-extended --split-compile-extended "},
    {ROLE_OPTION_FILE, true, " -optf --options-file "},
    {ROLE_KEEP, false, " -keep --keep -save-temps --save-temps "},
    {ROLE_KEEP, true, " -time --time -fdevice-time-trace --fdevice-time-trace "},
    {ROLE_UNSUPPORTED, true,
     " -odir --output-directory -keep-dir --keep-dir -frandom-seed --frandom-seed -ldir"
     " --libdevice-directory "},
    {ROLE_UNSUPPORTED, false,
     " -v --verbose -cuda --cuda -optix-ir --optix-ir -ltoir --ltoir -lib --lib -run --run -objtemp"
     " --objdir-as-tempdir -fdevice-syntax-only --fdevice-syntax-only -noprof --dont-use-profile"
     " -clean --clean-targets "},
};

typedef struct Parser {
    Arena *arena;
    NvccCommand *command;
    ResponseFiles files;
    StrList words; // every option, with files and variables read in and --threads left out
    const char *stage, *language;
    bool forwards, device_link, unknown_host_option, threads_in_file;
    size_t inputs;
} Parser;

// One option with its value, as one or two words.
typedef struct Option {
    bool known;
    Role role;
    const char *value; // or NULL
    size_t words;
} Option;

static void refuse(Parser *parser, const char *reason)
{
    if (!parser->command->refusal)
        parser->command->refusal = reason;
}

static int find_row(Arena *arena, const char *name, size_t length)
{
    const char *padded = str_format(arena, " %.*s ", (int)length, name);
    for (size_t i = 0; !memchr(name, ' ', length) && i < COUNT_OF(OPTIONS); i++)
        if (strstr(OPTIONS[i].names, padded))
            return (int)i;
    return -1;
}

// A value follows "=", is the next word, or is attached to a name of one letter.
static Option read_option(Arena *arena, StrList words, size_t at)
{
    const char *word = words.items[at];
    Option option = {.words = 1};
    if (word[0] != '-' || !word[1])
        return option;
    size_t length = strcspn(word, "=");
    int row = find_row(arena, word, length);
    if (row >= 0 && word[length]) {
        option.value = word + length + 1;
    } else if (row < 0 && (strchr("IDULlOo", word[1]) ||
                           (word[1] == 't' && isdigit((unsigned char)word[2])))) {
        row = find_row(arena, word, 2);
        option.value = word + 2;
    }
    if (row >= 0 && OPTIONS[row].takes_value && !option.value && at + 1 < words.count) {
        option.value = words.items[at + 1];
        option.words = 2;
    }
    option.known = row >= 0 && OPTIONS[row].takes_value == (option.value != NULL);
    option.role = option.known ? OPTIONS[row].role : ROLE_UNSUPPORTED;
    return option;
}

static unsigned core_count(const char *value)
{
    unsigned long count = strtoul(value, NULL, 10);
    return count == 0 || count > ALL_CORES ? ALL_CORES : (unsigned)count;
}

static StrList split_text(Parser *parser, const char *text)
{
    if (strpbrk(text, "\\'") || (strchr(text, '"') && (strstr(text, "-D") || strstr(text, "-X"))))
        strlist_push(parser->arena, &parser->command->subtle_texts, text);
    return split_response_file(parser->arena, text);
}

static StrList gather(Parser *parser, StrList words, int depth);

static void gather_files(Parser *parser, const char *names, int depth)
{
    StrList paths = str_split(parser->arena, names, ",");
    for (size_t i = 0; i < paths.count; i++) {
        Buffer text = {0};
        bool read =
            depth < OPTION_FILE_DEPTH && response_file_read(&parser->files, paths.items[i], &text);
        const char *content = buffer_finish(&text, parser->arena);
        StrList words = split_text(parser, content);
        if (!read)
            refuse(parser, "response-file");
        strlist_push(parser->arena, &parser->command->option_files, paths.items[i]);
        strlist_push(parser->arena, &parser->command->option_texts, content);
        parser->threads_in_file |= gather(parser, words, depth + 1).count != words.count;
    }
}

// Adds the words to the parser's, and returns them without --threads.
static StrList gather(Parser *parser, StrList words, int depth)
{
    StrList kept = {0};
    for (size_t at = 0; at < words.count;) {
        Option option = read_option(parser->arena, words, at);
        StrList spelled = {words.items + at, option.words, option.words};
        at += option.words;
        if (option.role == ROLE_THREADS) {
            parser->command->threads = option.value ? core_count(option.value) : 0;
            continue;
        }
        strlist_extend(parser->arena, &kept, spelled);
        if (option.role == ROLE_OPTION_FILE && option.value)
            gather_files(parser, option.value, depth);
        else
            strlist_extend(parser->arena, &parser->words, spelled);
    }
    return kept;
}

static void gather_variable(Parser *parser, StrList environment, const char *name)
{
    const char *text = env_get_changed(environment, name);
    if (!text)
        return;
    StrList words = split_text(parser, text);
    StrList kept = gather(parser, words, 0);
    if (kept.count == words.count)
        return;
    if (strpbrk(text, "\\'\""))
        refuse(parser, "unsupported-option");
    strlist_push(parser->arena, &parser->command->plan_environment,
                 str_format(parser->arena, "%s=%s", name, strlist_join(parser->arena, kept, " ")));
}

// nvcc warns when one of these is given twice, and the key would miss that.
static void set_once(Parser *parser, const char **field, const char *value)
{
    if (*field && !str_equal(*field, value))
        refuse(parser, "bad-arguments");
    *field = value;
}

// Returns whether the option stays among the arguments.
static bool take_option(Parser *parser, const char *word, Option option)
{
    NvccCommand *command = parser->command;
    const char *value = option.value ? option.value : "";
    switch (option.role) {
    case ROLE_OUTPUT:
        set_once(parser, &command->output, value);
        return false;
    case ROLE_DEPFILE:
        set_once(parser, &command->depfile, value);
        return false;
    case ROLE_TARGET:
        set_once(parser, &command->depfile_target, value);
        return false;
    case ROLE_ALL_DEPS:
    case ROLE_USER_DEPS:
        if (command->depfile_mode)
            refuse(parser, "bad-arguments");
        command->depfile_mode = option.role == ROLE_ALL_DEPS ? DEPFILE_ALL : DEPFILE_USER_HEADERS;
        return false;
    case ROLE_PHONY_DEPS:
        command->phony_targets = true;
        return false;
    case ROLE_STAGE:
        parser->stage = word + strspn(word, "-");
        break;
    case ROLE_LANGUAGE:
        parser->language = value;
        break;
    case ROLE_HOST:
        command->host = value;
        break;
    case ROLE_SPLIT:
        command->split = core_count(value);
        break;
    case ROLE_KEEP:
        refuse(parser, "extra-output");
        break;
    case ROLE_UNSUPPORTED:
        refuse(parser, "unsupported-option");
        break;
    default:
        parser->forwards |= option.role == ROLE_FORWARD;
        parser->device_link |= option.role == ROLE_DEVICE_LINK;
    }
    return true;
}

static void take_word(Parser *parser, size_t at, Option option)
{
    NvccCommand *command = parser->command;
    const char *word = parser->words.items[at];
    const char *last = parser->words.items[at + option.words - 1];
    command->native |= strstr(last, "=native") || str_equal(last, "native");
    int path_at = NO_PATH;
    if (word[0] != '-') {
        command->source = word;
        parser->inputs++;
        path_at = 0;
    } else if (!option.known) {
        // These reach the host compiler's lines of the plan, and are judged there.
        parser->unknown_host_option = true;
        if (word[1] == '-' ? !str_starts(word, "--sysroot=") : !strchr("fWmgpsn", word[1]))
            refuse(parser, "unknown-option");
    } else if (!take_option(parser, word, option)) {
        return;
    } else if (option.role == ROLE_PATH || option.role == ROLE_HOST) {
        path_at = (int)(option.value - last);
    }
    if (option.words == 2)
        arguments_add(parser->arena, &command->arguments, word, NO_PATH);
    arguments_add(parser->arena, &command->arguments, last, path_at);
}

static void fill_defaults(Parser *parser)
{
    Arena *arena = parser->arena;
    NvccCommand *command = parser->command;
    bool object = !str_among(parser->stage, (const char *const[]){"ptx", "cubin", "fatbin", NULL});
    if (!command->output)
        command->output =
            str_format(arena, "%s.%s", path_without_extension(arena, path_name(command->source)),
                       object ? "o" : parser->stage);
    if (!command->depfile_mode) {
        if (command->depfile || command->depfile_target || command->phony_targets)
            refuse(parser, "bad-arguments");
        return;
    }
    if (!command->depfile)
        command->depfile = str_concat(arena, path_without_extension(arena, command->output), ".d");
    if (!command->depfile_target)
        command->depfile_target = command->output;
}

static void judge(Parser *parser)
{
    NvccCommand *command = parser->command;
    if (parser->device_link || !parser->stage)
        command->refusal = parser->device_link ? "device-link" : "link";
    if (parser->unknown_host_option && !parser->forwards)
        refuse(parser, "unknown-option");
    if (parser->inputs != 1)
        refuse(parser, parser->inputs ? "several-sources" : "bad-arguments");
    else if (parser->language ? !str_equal(parser->language, "cu")
                              : !str_ends(command->source, ".cu"))
        refuse(parser, "language");
    if (parser->threads_in_file && command->subtle_texts.count)
        refuse(parser, "response-file");
}

void nvcc_command_parse(Arena *arena, StrList arguments, StrList environment, NvccCommand *command)
{
    *command = (NvccCommand){.host = env_get_changed(environment, "NVCC_CCBIN")};
    Parser parser = {.arena = arena, .command = command};
    gather_variable(&parser, environment, "NVCC_PREPEND_FLAGS");
    command->plan_arguments = gather(
        &parser, (StrList){arguments.items + 1, arguments.count - 1, arguments.count - 1}, 0);
    gather_variable(&parser, environment, "NVCC_APPEND_FLAGS");
    if (parser.threads_in_file) {
        command->plan_arguments = parser.words;
        STRLIST_ADD(arena, &command->plan_environment, "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS");
    }
    for (size_t at = 0; at < parser.words.count;) {
        Option option = read_option(arena, parser.words, at);
        take_word(&parser, at, option);
        at += option.words;
    }
    if (!command->host)
        command->host = "gcc";
    judge(&parser);
    if (!command->refusal)
        fill_defaults(&parser);
}
