#!/usr/bin/env bash
# Runs clang-tidy on one file, unless it has passed with the same text, headers and settings.
# usage: scripts/tidy.sh FILE [COMPILER FLAG...]
set -euo pipefail
source scripts/common.sh

digest=$({
    echo "$*" && cat .clang-tidy && stat -L -c '%s %Y' "$(command -v clang-tidy)"
    clang -E -frewrite-includes "$@"
} | sha256sum)
passed=$tools/tidy-passed/${digest%% *}
[[ -e $passed ]] && exit
clang-tidy --quiet "$1" -- "${@:2}"
mkdir -p "${passed%/*}" && touch "$passed"
