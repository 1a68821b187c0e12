# shellcheck shell=bash
# Completes the options of any Rankwise command from its own --help, and file names otherwise.
_rankwise() {
    local word=${COMP_WORDS[COMP_CWORD]} options
    COMPREPLY=()
    [[ $word == -* ]] || return 0
    options=$("$1" --help 2>/dev/null | sed -n 's/^  \(-., \|    \)\(--[a-z0-9-]*\).*/\2/p')
    mapfile -t COMPREPLY < <(compgen -W "$options" -- "$word")
}

complete -o default -o bashdefault -F _rankwise solver profile-ranks debug-ranks pause-ranks \
    watch-ranks merge-profiles parse-backtrace run-job collect-job list-jobs inspect-plotfile \
    compare-plotfiles convert-plotfile render-plotfile
