#!/usr/bin/env bash
# Completion of adit, adit-server and adit-worker. Source it from ~/.bashrc.
_adit() {
    # COMP_WORDS would split a URL at its colons. The dot keeps a last word that is still empty.
    local words line=${COMP_LINE:0:COMP_POINT}
    read -ra words <<<"${line//=/ }."
    words[-1]=${words[-1]%.}
    mapfile -t COMPREPLY < <("${1/#\~/$HOME}" --complete "${words[@]:1}" 2>/dev/null | cut -f 1)
}
complete -o default -F _adit adit adit-server adit-worker
