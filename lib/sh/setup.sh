#!/usr/bin/env bash
# setup.sh NEED...: install what lib/make/dependencies.txt lists for those needs and is missing.
# With no root, say what to ask for. `make setup` runs this.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
CC=${CC:-cc} MPICC=${MPICC:-mpicc}
table=$(dirname "${BASH_SOURCE[0]}")/../make/dependencies.txt

# is_there KIND NAME...: any one of the names will do.
is_there() {
    local kind=$1 name
    shift
    for name in "${@:-}"; do
        case $kind in
        command) command -v "$name" ;;
        package) pkg-config --exists "$name" ;;
        header) $CC -E -include "$name" -x c /dev/null ;;
        library) [[ $($CC -print-file-name="$name") == /* ]] ;;
        mpi) $MPICC -E -include mpi.h -x c /dev/null ;;
        sanitizer) clang -fsanitize="$name" -x c -o /dev/null - <<<'int main(void) {}' ;;
        python) /usr/bin/python3 -c "import importlib.util as u; exit(not u.find_spec('$name'))" ;;
        esac >/dev/null 2>&1 && return
    done
    return 1
}

# Fills the arrays apt, dnf, spack and modules, and sets `required` if one is not optional.
find_missing() {
    local need test probe for_apt for_dnf for_spack module
    apt=() dnf=() spack=() modules=() required=
    while IFS='|' read -r need test for_apt for_dnf for_spack module; do
        need=${need// /}
        [[ " $* " == *" ${need%\?} "* ]] || continue
        test=${test/\$CC/${CC%% *}}
        read -ra probe <<<"${test/\$SHUNIT2/${SHUNIT2:-shunit2}}"
        is_there "${probe[@]}" && continue
        [[ $need == *\? ]] || required=yes
        apt+=("$for_apt") dnf+=("$for_dnf") spack+=("$for_spack") modules+=("$module")
    done < <(grep -v '^#' "$table")
}

# The distinct words of the arguments, less the placeholders.
words() {
    tr ' ' '\n' <<<"$*" | awk 'NF && $0 != "-" && !seen[$0]++' | paste -sd ' '
}

# Asking sudo blindly would get a cluster user reported to its administrators.
can_be_root() {
    ((EUID == 0)) && return
    command -v sudo >/dev/null || return
    sudo -n -l >/dev/null 2>&1 || [[ -t 0 && " $(id -nG) " =~ \ (sudo|wheel|admin)\  ]]
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Debian starts a service as it installs it, unless policy-rc.d says no, and again at each boot.
install_with_apt() {
    local service fresh=()
    policy=/usr/sbin/policy-rc.d
    for service in munge slurmctld slurmd sysstat; do
        dpkg -s "$service" >/dev/null 2>&1 || fresh+=("$service")
    done
    if [[ -e $policy || -L $policy ]]; then
        mv "$policy" "$policy.rankwise"
        trap 'mv -f "$policy.rankwise" "$policy"' EXIT
    else
        trap 'rm -f "$policy"' EXIT
    fi
    printf '#!/bin/sh\nexit 101\n' >"$policy"
    chmod +x "$policy"
    export DEBIAN_FRONTEND=noninteractive
    apt-get update -qq
    apt-get install -y -qq --no-install-recommends "$@"
    for service in "${fresh[@]}"; do
        if [[ -e /etc/init.d/$service ]]; then update-rc.d "$service" disable; fi
    done
}

install_missing() {
    local packages
    if command -v apt-get >/dev/null; then
        read -ra packages <<<"$(words "${apt[@]}")"
        echo "setup: installing ${packages[*]}"
        as_root bash "${BASH_SOURCE[0]}" --apt "${packages[@]}"
    elif command -v dnf >/dev/null; then
        read -ra packages <<<"$(words "${dnf[@]}")"
        echo "setup: installing ${packages[*]}"
        as_root dnf install -y --setopt=strict=0 "${packages[@]}"
    fi
}

explain_missing() {
    if [[ $required ]]; then
        echo "setup: some things that are needed are missing. Get them in one of these ways:"
    else
        echo "setup: going on without some optional things. To have them:"
    fi
    [[ -z $(words "${modules[@]}") ]] ||
        echo "  modules (see 'module avail'):  module load $(words "${modules[@]}")"
    [[ -z $(words "${spack[@]}") ]] ||
        echo "  Spack, with no root:           spack install $(words "${spack[@]}"), then spack load them"
    echo "  Debian or Ubuntu, as root:     apt-get install $(words "${apt[@]}")"
    echo "  RHEL with CRB and EPEL on:     dnf install $(words "${dnf[@]}"), then module load mpi"
}

main() {
    if [[ ${1-} == --apt ]]; then
        install_with_apt "${@:2}"
        return
    fi
    find_missing "$@"
    if ((${#apt[@]})) && can_be_root; then
        install_missing
        find_missing "$@"
    fi
    ((${#apt[@]} == 0)) || explain_missing >&2
    [[ -z $required ]]
}
main "$@"
