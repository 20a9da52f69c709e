"""The completions, in the real shells: bash and zsh are typed into, and fish is asked."""

import os
import pty
import re
import shlex
from pathlib import Path

import pytest

from support.terminal import read_terminal

MANIFEST = "variants: {%s: {}}\ntargets: {a: {kind: program, sources: a.c}}"

# What is typed, and the line after Tab.
CASES = {
    "archway too": "archway toolchains",
    "archway --vers": "archway --version",
    "archway help insp": "archway help inspect",
    "archway build --req": "archway build --require-all",
    "archway build -j 2 --skip x cu": "archway build -j 2 --skip x cuda_v12",
    "archway build -C 'sub dir' ro": "archway build -C 'sub dir' rocm_6",
    "archway -C sub\\ dir build ro": "archway -C sub\\ dir build rocm_6",
    "archway build -C ~/sub\\ dir ro": "archway build -C ~/sub\\ dir rocm_6",
    "archway cache ve": "archway cache verify",
    "archway cache verify ve": "archway cache verify ve",
    "archway package --format wh": "archway package --format wheel",
    "archway package --format=wh": "archway package --format=wheel",
    "archway package --jobs=2 --compression g": "archway package --jobs=2 --compression gzip",
    "archway inspect summ": "archway inspect summary.so",
    "archway build -C su": "archway build -C sub\\ dir/",
    "archway build --directory=su": "archway build --directory=sub\\ dir/",
    "archway build --memory summ": "archway build --memory summ",
    "archway run -j 2 -- own-to": "archway run -j 2 -- own-tool",
    "archway run own-tool summ": "archway run own-tool summary.so",
    "archway gcc -c summa": "archway gcc -c summary.so",
}
FRAMEWORK = Path("/usr/share/bash-completion/bash_completion")

# Control-T prints the line between marks, and empties it.
BASH = r"""
    show() { printf '\n<<%s>>\n' "$READLINE_LINE"; READLINE_LINE=; }
    bind -x '"\C-t": show'
    PS1='ready> '
"""
ZSH = r"""
    show() { print -r -- $'\n'"<<$BUFFER>>"; BUFFER=; }
    zle -N show; bindkey -e; bindkey '^T' show
    PS1='ready> '
"""
COMPINIT = "autoload -Uz compinit; compinit -u -D"


@pytest.fixture(autouse=True)
def project(archway, tree, tmp_path):
    tree({"archway.yaml": MANIFEST % "cuda_v12", "sub dir/archway.yaml": MANIFEST % "rocm_6"})
    tree({"summary.so": "", "bin/own-tool": "#!/bin/sh\n"})
    (tmp_path / "bin/archway").symlink_to(archway.path)
    archway.env |= {"PATH": f"{tmp_path / 'bin'}:/usr/bin:/bin", "HOME": tmp_path, "TERM": "dumb"}
    archway.env |= {"ZDOTDIR": tmp_path, "XDG_DATA_HOME": tmp_path / "data", "INPUTRC": os.devnull}


def type_into(archway, *shell):
    ours, theirs = pty.openpty()
    archway.start_plain("setsid", "-wc", *shell, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)

    def wait_for(pattern):
        seen = ""
        while not (match := re.search(pattern, seen, re.S)):
            piece = read_terminal(ours)
            assert piece, seen
            seen += piece
        return match

    lines = {}
    try:
        wait_for("ready> ")
        for typed in CASES:
            os.write(ours, f"{typed}\t\x14".encode())
            lines[typed] = wait_for("<<(.*?)>>")[1].strip()
    finally:
        os.close(ours)  # which hangs the shell up
    return lines


@pytest.mark.parametrize("framework", [False, True])
def test_bash(archway, tree, tool, framework):
    start = "source <(archway completions bash)"
    if framework:
        FRAMEWORK.exists() or tool("bash-completion")
        tree({"data/bash-completion/completions/archway": archway("completions", "bash").stdout})
        start = f"source {FRAMEWORK}"
    tree({"rc": start + BASH})
    assert type_into(archway, tool("bash"), "--noprofile", "--rcfile", "rc", "-i") == CASES


@pytest.mark.parametrize("installed", [pytest.param(False, marks=pytest.mark.long), True])
def test_zsh(archway, tree, tool, installed):
    start = f"{COMPINIT}; source <(archway completions zsh)"
    if installed:
        tree({"functions/_archway": archway("completions", "zsh").stdout})
        start = f"fpath=(~/functions $fpath); {COMPINIT}"
    tree({".zshrc": start + ZSH})
    assert type_into(archway, tool("zsh"), "-d", "-i") == CASES


def test_fish(archway, tool):
    script = "archway completions fish | source; for line in $argv; complete -C $line; echo ==; end"
    printed = archway.plain(tool("fish"), "-c", script, *CASES, "archway cle")
    *answers, described, _ = printed.stdout.split("==\n")
    for (typed, completed), answer in zip(CASES.items(), answers, strict=True):
        offers = [line.partition("\t")[0] for line in answer.splitlines()]
        assert offers == shlex.split(completed)[-1:] * (typed != completed), typed
    assert described.startswith("clean\tRemove what builds wrote") and not printed.stderr


def test_a_broken_manifest_completes_to_nothing(archway, tree):
    tree({"archway.yaml": "variants: ["})
    result = archway("__complete", "build", "")
    assert (result.stdout, result.stderr) == ("words\n", "")
