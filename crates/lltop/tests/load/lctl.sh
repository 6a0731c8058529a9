#!/bin/sh
# One client has written 100 MiB/s to this server for 1,000 s. A test's `fault`, sourced before
# each reading of the exports, may change that; `round` counts those readings.
folder=$(dirname "$0")
index=${HOST#oss}
born=$(cat "$folder/born")
round=0
case "$*" in
*exports.*stats*)
    round=$(($(cat "$folder/$HOST.round" 2>/dev/null || echo 0) + 1))
    echo "$round" >"$folder/$HOST.round"
    ;;
esac

export_stats() {
    now=$(($(date +%s%N) / 10000000))
    printf 'obdfilter.fs-OST000%s.exports.%s.stats=\n' "$index" "$1"
    printf 'snapshot_time %d.%02d0000000 secs.nsecs\n' $((now / 100 + ${clock_step:-0})) $((now % 100))
    printf 'start_time %d.%02d0000000 secs.nsecs\n' $((born / 100)) $((born % 100))
    printf 'write_bytes %d samples [bytes] 1048576 1048576 %d 0\n' $((now - born)) $(((now - born) * 1048576))
}

answer() {
    [ "$round" = 0 ] || export_stats 192.0.2.1@tcp
}

# shellcheck disable=SC1091
[ "$HOST" != oss2 ] || . "$folder/fault"
answer
echo version=2.15.8
echo "error: get_param: param_path 'mdt/*/exports/*/stats': No such file or directory" >&2
exit 2
