# shellcheck shell=bash
# What the other scripts share. They run in the repository's root.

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

# A folder of tools is up to date when its stamp holds the list it was made from.
is_installed() {
    [[ -e $1/.packages && $(<"$1/.packages") == "$2" ]]
}

has_cuda_13() {
    local nvcc
    for nvcc in /usr/local/cuda-13.0/bin/nvcc nvcc; do
        [[ $("$nvcc" --version 2>/dev/null) == *"release 13.0"* ]] && return
    done
    return 1
}

install_conda_packages() {
    local name packages list action
    while read -r -u 3 name packages; do
        if is_installed "$tools/$name" "$packages" || { [[ $name == cuda-13.0 ]] && has_cuda_13; }; then
            continue
        elif ! have micromamba; then
            echo "micromamba isn't on PATH, so $name isn't installed from conda-forge." >&2
            continue
        fi
        say "Installing in $tools/$name: $packages"
        read -r -a list <<<"$packages"
        action=create
        [[ -d $tools/$name/conda-meta ]] && action=install
        micromamba "$action" --quiet --yes --prefix "$tools/$name" --override-channels \
            --channel conda-forge "${list[@]}"
        echo "$packages" >"$tools/$name/.packages"
    done 3< <(package_lines "$1")
}

# Adds Debian's ARM64 libraries to a conda prefix, with package lists of its own.
unpack_arm64_libraries() (
    local prefix=$1 wanted package
    mapfile -t wanted < <(package_lines debian-arm64)
    [[ -d $prefix ]] && ! is_installed "$prefix/debian" "${wanted[*]}" || return 0
    say "Unpacking in $prefix: ${wanted[*]}"
    rm -rf "$prefix/debian"
    mkdir -p "$prefix/debian/lists/partial"
    cd "$prefix/debian" || return
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o Dir::State::Lists="$PWD/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$PWD")
    "${apt[@]}" update
    "${apt[@]}" download "${wanted[@]}"
    for package in *.deb; do
        dpkg-deb --extract "$package" .
    done
    cp -R usr/include/. ../include
    cp -R usr/lib/aarch64-linux-gnu/. ../lib
    echo "${wanted[*]}" >.packages
)

install_portable_tools() {
    CONDA_OVERRIDE_GLIBC=2.17 install_conda_packages conda-portable
    unpack_arm64_libraries "$tools/portable-arm64"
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
