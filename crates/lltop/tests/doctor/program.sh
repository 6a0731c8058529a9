#!/bin/sh
# Any program of a node. It answers from files named after the command: FILE.sh is run, or else
# FILE.out is printed, FILE.later from the second call on, and FILE.rc is the exit status.
program=${0##*/}
echo "$program $*" >>"$NODE/calls"
file=$NODE/$(echo "$program" "$@" | tr ' /' '__')
[ "$program" = ethtool ] && [ "$2" != lo ] && exit 1

if [ "$program" = sudo ]; then
    [ -e "$NODE/no-sudo" ] && { echo 'sudo: a password is required' >&2; exit 1; }
    shift
    exec "$@"
elif [ "$program" = id ]; then
    if [ "$1" = -u ]; then echo 1000; else echo alice; fi
elif [ "$program $1" = 'lctl get_param' ]; then
    shift
    params=$NODE/params
    [ -e "$NODE/params.later" ] && [ "$(grep -cxF "lctl get_param $*" "$NODE/calls")" -gt 1 ] && params=$params.later
    exec awk -v patterns="$*" '
        BEGIN { gsub(/\./, "[.]", patterns); gsub(/\*/, "[^=]*", patterns); count = split(patterns, wanted, " ") }
        /^[a-z][^ =]*=/ && !/^(uuid|lrh)=/ {
            shown = 0
            for (i = 1; i <= count; i++) if ($0 ~ "^" wanted[i] "=") shown = found[i] = 1
        }
        shown
        END { for (i = 1; i <= count; i++) if (!found[i]) exit 2 }' "$params"
elif [ -e "$file.sh" ]; then
    # shellcheck source=/dev/null
    . "$file.sh"
elif [ -e "$file.out" ]; then
    answer=$file.out
    [ -e "$file.seen" ] && [ -e "$file.later" ] && answer=$file.later
    : >"$file.seen"
    /bin/cat "$answer"
    [ -e "$file.rc" ] || exit 0
    read -r status <"$file.rc"
    exit "$status"
elif [ "$program" = date ] || [ "$*" = '-eo pid,etimes,args' ]; then
    exec "/bin/$program" "$@"
else
    echo "$program: no answer on file" >&2
    exit 1
fi
