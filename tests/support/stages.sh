# shellcheck shell=bash
# Runs commands side by side as named stages, each with its output in build/logs/NAME.log.
# tests/run and tests/prepare source it, at the top of the checkout.

declare -A stage_pids=()
mkdir -p build/logs

say() {
    printf '%(%T)T  %s\n' -1 "$*"
}

# Usage: start NAME COMMAND...
start() {
    say "$1: started"
    set -m # A process group of its own lets stop_stages reach all of the stage's processes.
    "${@:2}" </dev/null >"build/logs/$1.log" 2>&1 &
    set +m
    stage_pids[$1]=$!
}

# Prints each running stage, with the last percentage that make or pytest has logged for it.
show_progress() {
    local name percent line=''
    for name in "${!stage_pids[@]}"; do
        kill -0 "${stage_pids[$name]}" 2>/dev/null || continue
        percent=$(sed -En 's/.*\[ *([0-9]+%)\].*/ \1/p' "build/logs/$name.log" | tail -n 1)
        line+="${line:+, }$name$percent"
    done
    say "running: $line"
}

# Prints the totals in a log, and each reason for which a test was skipped.
show_summary() {
    sed -En 's/^SKIPPED [^:]*:[0-9]+:/Skipped:/; /Skipped:|not here|[0-9]+ (passed|skipped)|tests passed|edges$/p' "$1" |
        awk '!seen[$0]++ { print "          " $0 }'
}

# Usage: finish NAME...
# Waits for those stages. If any fails, it shows the end of each one's log, and exits.
finish() {
    local name log failed='' shown=$SECONDS
    for name; do
        log=build/logs/$name.log
        while kill -0 "${stage_pids[$name]}" 2>/dev/null; do
            sleep 0.25
            ((SECONDS < shown + 15)) || { show_progress && shown=$SECONDS; }
        done
        if wait "${stage_pids[$name]}"; then
            say "$name: ok"
            show_summary "$log"
        else
            say "$name: FAILED. Its log ends:"
            tail -n 100 "$log" | cut -c -300
            failed+="${failed:+, }$name (see $log)"
        fi
        unset "stage_pids[$name]"
    done
    [[ -z $failed ]] || fail "$failed"
}

fail() {
    stop_stages
    echo "FAILED: $*" >&2
    exit 1
}

# On SIGINT, unlike SIGTERM, pytest stops the servers that its tests have started. But a run that
# a script has put in the background ignores SIGINT, so SIGTERM follows.
stop_stages() {
    local pid deadline=$((SECONDS + 5))
    for pid in "${stage_pids[@]}"; do kill -INT -- "-$pid" 2>/dev/null || true; done
    for pid in "${stage_pids[@]}"; do
        while ((SECONDS < deadline)) && kill -0 "$pid" 2>/dev/null; do sleep 0.1; done
        kill -TERM -- "-$pid" 2>/dev/null || true
    done
    stage_pids=()
    wait 2>/dev/null
}

trap stop_stages EXIT
trap 'fail interrupted' INT TERM
