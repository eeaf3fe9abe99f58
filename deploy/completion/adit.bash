#!/usr/bin/env bash
# Completion of adit, adit-server and adit-worker. Source it from ~/.bashrc.
_adit() {
    mapfile -t COMPREPLY < <("${1/#\~/$HOME}" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | cut -f 1)
}
complete -o default -F _adit adit adit-server adit-worker
