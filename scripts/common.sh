# shellcheck shell=bash
# What scripts/demo and scripts/test share. They run in the repository's root.

# shellcheck disable=SC2034 # used by the scripts that source this
tools=${XDG_CACHE_HOME:-$HOME/.cache}/archway-dev

say() {
    printf '\n== %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

# The lines of files in scripts/packages/, without comments.
package_lines() {
    local name
    for name; do
        grep -Ev '^\s*(#|$)' "scripts/packages/$name.txt"
    done
}

install_debian_packages() {
    local wanted missing=() package
    mapfile -t wanted < <(package_lines "$@")
    if ! have apt-get; then
        say "There is no apt here. Make sure that you have these, as Debian names them: ${wanted[*]}"
        return
    fi
    for package in "${wanted[@]}"; do
        if [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) != installed* ]]; then
            missing+=("$package")
        fi
    done
    ((${#missing[@]})) || return 0

    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    if ((EUID != 0)); then
        have sudo || die "run this as root, then try again: apt-get install ${missing[*]}"
        apt=(sudo "${apt[@]}")
    fi
    say "Installing with apt: ${missing[*]}"
    "${apt[@]}" update
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# build_archway FOLDER [CMAKE OPTION...]
build_archway() {
    local folder=$1
    shift
    if [[ ! -e $folder/CMakeCache.txt ]] && have ninja; then
        set -- -G Ninja "$@"
    fi
    cmake -S . -B "$folder" --log-level=WARNING "$@"
    cmake --build "$folder" --parallel "$(nproc)"
}
