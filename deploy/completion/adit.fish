# Completion of adit, adit-server and adit-worker. Source it from config.fish.
function __adit_offers
    set -l words (commandline -opc)
    set -l partial (commandline -ct)
    $words[1] --complete $words[2..] "$partial" 2>/dev/null | string match -e ''
    or __fish_complete_path "$partial"
end
for program in adit adit-server adit-worker
    complete -c $program -f -a '(__adit_offers)'
end
