# Runs on a server, remembers its last response, and prints what changed. See docs/reference/reduction.md.
#
# A record is one export's `stats` or `ldlm_stats`, or one job on one target. By its number:
#   key_of    its name              last   its last text, or "" if it has none
#   seen      its last tick         after  the record that followed it then
#   held      the response in which lltop, which has its text, last needed it
#   was       its text before the last response, in case lltop refuses that one (and was_seen)
# A tick is a numbered time within a response, so that lltop knows when each record was read.
# Exports have even numbers and jobs odd ones. Whole-line comments and indents are not sent.

BEGIN {
    RAW = "\001"; OLD = "\002"; NEW = "\003"; EDIT = "\004"; GONE = "\005"
    DROP = "\006"; TIMES = "\016"; NID = "\017"; TOTAL = "\020"; TICK = "\021"
    SINCE = "\022"; IDLE = "\023"; ALL_SENT = "\024"
    MOST_BYTES = 1073741824
    CONVFMT = "%.0f"; ORS = ""
    bytes = numbers = names = tick = 0
    split("", key_of); split("", held); split("", was); split("", server_nids)
    mark = ENVIRON["lltop_mark"]
    if (gain("18446744073709551615", "18446000000000000001") "" != "744073709551614")
        fail("its arithmetic is not exact")
    # A child reads each request and runs it: on a pipe that stays open, mawk waits for a full buffer.
    feed = "IFS= read -r request && eval \"$lltop_functions; $request\" </dev/null"
    for (;;) {
        print mark " pause\n"
        fflush()
        RS = "\n"
        is_asked = (feed | getline verb) > 0 && (feed | getline opening) > 0
        if (is_asked)
            answer()
        close(feed)
        if (!is_asked)
            exit
    }
}

function fail(why) {
    print why "\n" | "cat >&2"
    exit 1
}

function answer(    id) {
    print RAW "\n"
    is_jobs = opening ~ /jobs$/
    wants_idle = !sub(/ lean$/, "", verb)
    settle()
    first_tick = tick + 1; since = 0
    note_time("")
    # The bytes of idle records that this response may carry.
    room = !wants_idle ? 0 : is_first ? 1048576 : 8388608
    round = ++rounds[is_jobs]
    count = 0; ending = ""; name = ""
    if (is_jobs)
        read_jobs()
    else
        read_exports()
    if (ending == "")
        fail("its shell ended early")
    send_idle_records()
    print TOTAL count "\n"
    if (count != known[is_jobs])
        for (id in key_of)
            if (id % 2 == is_jobs && seen[id] < first_tick)
                vanish(id)
    for (id in held)
        if (id % 2 == is_jobs && round - held[id] > (is_crowded() ? 1 : 30))
            drop(id)
    # A truncated last line stays joined to the mark, which is how lltop detects it.
    print RAW "\n" name ending
}

# The verb says what to do with the last response: `keep` or `undo`. `start` and `full` restart.
# With `lean` after it, lltop has no memory to spare for idle records.
function settle(    id) {
    is_first = verb == "start" || verb == "full"
    is_full = verb == "full"
    for (id in was)
        if (id % 2 == is_jobs) {
            if (verb == "undo") {
                store(id, was[id])
                seen[id] = was_seen[id]
                after[id] = 0
            }
            if (last[id] == "")
                forget(id)
            delete was[id]; delete was_seen[id]
        }
    # New NIDs keep appearing, and reporting one again does no harm.
    if (names > known[0] + 100) {
        split("", named)
        names = 0
    }
    if (verb == "keep")
        return
    for (id in held)
        if (id % 2 == is_jobs)
            delete held[id]
    holding[is_jobs] = 0
    if (!is_first)
        return
    unsent[is_jobs] = last_unsent[is_jobs] = 0
    for (id in key_of)
        if (id % 2 == is_jobs)
            forget(id)
}

# Split at `=`, a piece is one parameter's value and then the next one's name.
function read_exports(    id, previous, following, at, rest) {
    RS = "="
    id = previous = 0; group = ""; joint = ""; has_lock_sample = 0; stamp = "?"
    while (ending == "" && (feed | getline text) > 0) {
        # The two times that change by themselves are left out.
        from = index(text, "secs\n") + 4
        if ((at = index(text, "\nelapsed_time")) > 0) {
            rest = substr(text, at + 1)
            state = substr(text, from, at - from) substr(rest, index(rest, "\n"))
        } else
            state = substr(text, from)
        if (state == last[id] && seen[id] < first_tick && (following = after[id])) {
            if (index(text, stamp) != 1)
                note_reading()
            seen[previous = id] = tick
            id = following
            if (++count % 4096 == 0)
                show_life()
        } else {
            if (previous)
                name = id in key_of ? key_of[id] : last_line(last[previous])
            previous = 0
            id = take_parameter(at ? substr(rest, 1, index(rest, "\n")) : "")
        }
    }
    for (at in server_nids)
        if (at in client_uuid)
            pass(client_uuid[at])
    split("", server_nids); split("", client_uuid)
}

# Returns the number of the next record, or 0 if that needs a closer look.
function take_parameter(elapsed,    own, body, at, nid, file, id, is_sample) {
    if (index(text, mark)) {
        text = before_ending(text)
        # Cut inside a line, the response will be refused, and the mark may be among its times.
        state = text ~ /\n$/ ? substr(state, 1, index(state, mark) - 1) : ""
    }
    own = name
    name = last_line(text)
    if (name == text) {
        name = own joint text
        joint = "="
        return 0
    }
    body = own joint substr(text, 1, length(text) - length(name))
    joint = "="
    if (is_full)
        pass(body)
    file = file_of(own)
    at = index(own, ".exports.") + 9
    nid = substr(own, at, length(own) - length(file) - at + 1)
    if (file == ".uuid" && !index(body, "_UUID")) {
        # A client's uuid matters only where a server has the same NID.
        if (length(body) > length(own) + 36)
            client_uuid[nid] = body
        return 0
    }
    if (file == ".uuid")
        server_nids[nid] = 1
    if (file !~ /s$/ || state == "" || !starts_with_time()) {
        if (!is_full)
            pass(body)
        return 0
    }
    if (seen[id = number(own)] >= first_tick)
        return 0
    if (index(text, stamp) != 1)
        note_reading()
    if (!(nid in named)) {
        named[nid] = ++names
        print NID nid "\n"
    }
    # The first record of a target has its clock, and one with counters shows if locks are real.
    is_sample = group != substr(own, 1, at - 1) file
    group = substr(own, 1, at - 1) file
    if (file == ".ldlm_stats" && !has_lock_sample && index(state, " samples"))
        is_sample = has_lock_sample = 1
    take(id, state, length(name), is_sample, substr(text, 1, from) elapsed)
    after[id] = 0
    if (group == substr(name, 1, at - 1) file_of(name) && (has_lock_sample || file == ".stats"))
        after[id] = number(name)
    return after[id]
}

# The stamp is the start of an export's text up to its milliseconds, or in a long response its
# hundredths of a second. A tick lasts until the stamp changes.
function note_reading(    time) {
    time = substr(text, 1, from - 1)
    stamp = index(time, ".") ? substr(time, 1, index(time, ".") + (tick - first_tick < 50 ? 3 : 2)) : time
    sub(/^.?snapshot_time[ :]*/, "", time)
    note_time(time)
}

# It is sent at once, since its arrival tells lltop about the server's clock.
function note_time(time) {
    print TICK (++tick) " " time "\n"
    fflush()
}

function starts_with_time(    at) {
    at = index(text, "snapshot_time")
    return (at == 1 || at == 2) && index(substr(text, 2, from), "\n") + 1 == from
}

function file_of(parameter,    size) {
    if (!index(parameter, ".exports."))
        return ""
    size = length(parameter)
    if (substr(parameter, size - 5) == ".stats")
        return ".stats"
    if (substr(parameter, size - 10) == ".ldlm_stats")
        return ".ldlm_stats"
    return substr(parameter, size - 4) == ".uuid" ? ".uuid" : ""
}

# Split at each `-` that starts a line, a piece is one job. An idle job's times do not change.
function read_jobs(    id, following, more) {
    RS = "-"
    id = 0; joint = ""; target = ""; newest = 0
    while (ending == "" && (feed | getline text) > 0) {
        while (substr(text, length(text)) != "\n" && (feed | getline more) > 0)
            text = text "-" more
        if (id && text == last[following = after[id]] && seen[following] < first_tick) {
            seen[id = following] = tick
            if (++count % 4096 == 0)
                show_life()
        } else {
            # Looking at a forgotten job has made an element for it.
            if (id && !(following in key_of))
                delete last[following]
            id = take_job(id)
        }
    }
}

# Returns the job's number, or 0 if it was the last of its target.
function take_job(previous,    at, rest, id, key, lines, i) {
    if (index(text, mark)) {
        text = before_ending(text)
        name = last_line(text)
        text = substr(text, 1, length(text) - length(name))
    }
    if (is_full && text != "")
        pass(joint text)
    at = index(text, "\n")
    rest = ""
    if (joint == "" || target == "" || substr(text, 1, 8) != " job_id:")
        rest = text == "" ? "" : joint text
    else {
        key = substr(text, 9, at - 9)
        if ((i = index(substr(text, at), "=")) > 0) {
            at += i - 1
            at -= length(last_line(substr(text, 1, at)))
            rest = substr(text, at + 1)
            text = substr(text, 1, at)
        }
        # Ids that lltop takes for the same are one record, of which the first counts.
        sub(/^ +/, "", key); sub(/ +$/, "", key)
        if (key ~ /^"[^"]*"$/)
            key = substr(key, 2, length(key) - 2)
        if (seen[id = number(target "\n" key)] < first_tick) {
            note_activity()
            take(id, text, 0, count == 0, "")
        }
        if (previous)
            after[previous] = id
    }
    joint = "-"
    if (rest == "")
        return id
    if (!is_full)
        pass(rest)
    # That text may have had a time of its own.
    note_time("")
    for (i = split(rest, lines, "\n"); i > 0; i--)
        if ((at = index(lines[i], "=")) > 0) {
            target = lines[i] ~ /^[^ ]*\.job_stats=/ ? substr(lines[i], 1, at - 1) : ""
            break
        }
    return 0
}

# The latest activity so far tells when a job was read. Edits leave it out.
function note_activity(    at, time) {
    if ((at = index(text, "snapshot_time")) == 0)
        return
    time = substr(text, at + 13, 64)
    time = substr(time, 1, index(time, "\n") - 1)
    sub(/^[ :]+/, "", time)
    if (time - newest > (tick - first_tick < 50 ? 0 : 0.005)) {
        newest = time + 0
        note_time(time)
    }
}

# Keeps the mark, the status and standard error for last.
function before_ending(piece,    at, more) {
    at = index(piece, mark)
    ending = substr(piece, at)
    while ((feed | getline more) > 0)
        ending = ending RS more
    return substr(piece, 1, at - 1)
}

function last_line(piece,    at, lines) {
    if ((at = index(piece, "\nobdfilter.")) || (at = index(piece, "\nmdt.")))
        piece = substr(piece, at + 1)
    if (!index(piece, "\n"))
        return piece
    at = split(piece, lines, "\n")
    return lines[at] ""
}

function pass(lines) {
    print RAW "\n" lines
}

# lltop gives up on a server that is silent for too long.
function show_life() {
    print RAW "\n"
    fflush()
}

function number(key,    id) {
    if (key in number_of)
        return number_of[key]
    # As a string, or busybox would format it at every use.
    id = (2 * ++numbers + is_jobs) ""
    key_of[id] = key
    after[id] = seen[id] = 0
    known[is_jobs]++
    return number_of[key] = id
}

function store(id, piece) {
    if ((bytes += length(piece) - length(last[id])) > MOST_BYTES)
        fail("the counters take more than 1 GiB")
    last[id] = piece
}

function forget(id) {
    store(id, "")
    delete number_of[key_of[id]]
    delete key_of[id]; delete last[id]; delete seen[id]; delete after[id]
    known[is_jobs]--
}

# A record's text from the `=` after its parameter's name, without the name that follows it.
function body_of(piece, name_length) {
    return is_jobs ? "\n-" piece : substr(piece, 1, length(piece) - name_length)
}

function stored_body(id) {
    return body_of(last[id], is_jobs ? 0 : length(last_line(last[id])))
}

function title(id) {
    return (is_jobs ? substr(key_of[id], 1, index(key_of[id], "\n") - 1) : key_of[id]) "="
}

function take(id, piece, name_length, is_sample, times,    old, new, edits, then) {
    then = seen[id]
    seen[id] = tick
    if (++count % 4096 == 0)
        show_life()
    if (is_full || (is_first && !is_sample)) {
        store(id, piece)
        if (is_full)
            return
        if (room > 0)
            send_idle(id)
        else {
            last_unsent[is_jobs] = id + 0
            if (!unsent[is_jobs])
                unsent[is_jobs] = id + 0
        }
        return
    }
    old = last[id] == "" ? "" : stored_body(id)
    new = body_of(piece, name_length)
    if (new != old) {
        was[id] = last[id]
        was_seen[id] = then
    }
    store(id, piece)
    if (new == old && !is_sample)
        return
    if (old != "")
        send_since(then)
    if (old != "" && !(id in held))
        print OLD id "\n" title(id) old
    if (is_sample && !is_jobs)
        print TIMES "\n" times
    if (old != "" && !index(edits = new == old ? "" : edits_between(old, new), "?"))
        print EDIT id edits "\n"
    else
        print NEW id "\n" title(id) new
    if (!(id in held) && is_crowded() && !is_sample)
        print DROP id "\n"
    else {
        holding[is_jobs] += !(id in held)
        held[id] = round
    }
}

# The tick at which the next records were last read.
function send_since(then) {
    if (then != since)
        print SINCE (since = then) "\n"
}

# lltop needs the counters of idle records too, in case the connection is lost. Those that did not
# fit into the first response follow in the next ones. Their numbers run from unsent to last_unsent.
function send_idle_records(    id) {
    while (!is_first && room > 0 && unsent[is_jobs] && unsent[is_jobs] <= last_unsent[is_jobs]) {
        id = unsent[is_jobs] ""
        unsent[is_jobs] += 2
        if ((id in key_of) && !(id in was) && seen[id] >= first_tick && last[id] != "")
            send_idle(id)
    }
    if (!unsent[is_jobs] || unsent[is_jobs] > last_unsent[is_jobs])
        print ALL_SENT "\n"
}

# Leaves out the padding, and the lines and values that lltop does not use.
function send_idle(id,    lines, i, short) {
    lines = split(stored_body(id), news, "\n")
    short = title(id) news[1] "\n"
    for (i = 2; i < lines; i++)
        if (is_jobs && i == 2)
            short = short news[i] "\n"
        else if (!is_jobs && split(news[i], a, " ") >= 7 && a[3] == "samples")
            short = short a[1] " " a[2] " samples " a[4] " 0 0 " a[7] "\n"
        else if (!is_jobs || !index(news[i], "samples:           0,")) {
            gsub(/  +/, " ", news[i])
            short = short news[i] "\n"
        }
    room -= length(short)
    print IDLE "\n" short
}

function vanish(id) {
    if (last[id] != "") {
        send_since(seen[id])
        if (!(id in held))
            print OLD id "\n" title(id) stored_body(id)
        print GONE id "\n"
    }
    if (id in held)
        drop(id)
    was[id] = last[id]
    was_seen[id] = seen[id]
    store(id, "")
}

# Bounds lltop's memory when everything changes at once.
function is_crowded() {
    return holding[is_jobs] > 5000 + known[is_jobs] / 8
}

function drop(id) {
    print DROP id "\n"
    delete held[id]
    holding[is_jobs]--
}

# For each line a blank and, if it changed, the gains of its count, sum and buckets; or a "?" for any other
# change. Minimum, maximum, squares and a job's last activity are left as they were.
function edits_between(old, new,    lines) {
    if ((lines = split(new, news, "\n")) != split(old, olds, "\n"))
        return "?"
    return is_jobs ? job_edits(lines) : export_edits(lines)
}

# NAME COUNT samples [UNIT] MIN MAX SUM SQUARES
function export_edits(lines,    i, words, edits) {
    edits = ""
    for (i = 2; i < lines; i++)
        if (news[i] == olds[i])
            edits = edits " "
        else if ((words = split(news[i], a, " ")) != split(olds[i], b, " ") || a[3] != "samples" || a[1] a[4] != b[1] b[4])
            return "?"
        else
            edits = edits " " gain(a[2], b[2]) (words < 7 ? "" : "," gain(a[7], b[7]))
    return edits
}

# NAME: { samples: COUNT, unit: UNIT, min: MIN, max: MAX, sum: SUM, sumsq: SQUARES, hist: { SIZE: COUNT, ... } }
function job_edits(lines,    i, at, parts, edits) {
    edits = ""
    for (i = 2; i < lines; i++)
        if (news[i] == olds[i])
            edits = edits " "
        else if ((at = index(news[i], "{ samples:") + 10) == 10) {
            if (news[i] olds[i] !~ /^ *snapshot_time.*snapshot_time|^ *elapsed_time.*elapsed_time/)
                return "?"
            edits = edits " "
        } else if ((parts = split(news[i], a, ",")) != split(olds[i], b, ","))
            return "?"
        else if (substr(a[1], 1, at - 1) a[2] != substr(b[1], 1, at - 1) b[2])
            return "?"
        else
            edits = edits " " gain(substr(a[1], at), substr(b[1], at)) (parts < 5 ? "" : "," gain(substr(a[5], 6), substr(b[5], 6))) bucket_edits(parts)
    return edits
}

# The gain of each bucket in the parts of a line. A new bucket needs the whole text.
function bucket_edits(parts,    i, at, edits) {
    edits = ""
    for (i = 7; i <= parts; i++) {
        if (!(at = match(a[i], /: [0-9]+[ }]*$/)) || substr(a[i], 1, at) != substr(b[i], 1, at))
            return "?"
        edits = edits "," gain(substr(a[i], at + 1), substr(b[i], at + 1))
    }
    return edits
}

function gain(new, old) {
    return new + 0 < 1e15 && old + 0 < 1e15 && new + 0 > 0 && old + 0 >= 0 ? new - old : long_gain(new "", old "")
}

# awk is exact up to 2^53, so it subtracts only the last 15 digits, and only if the rest agree.
function long_gain(new, old,    head) {
    gsub(/[ }]/, "", new); gsub(/[ }]/, "", old)
    head = length(new) - 15
    if (new == old && new ~ /^[0-9]+$/)
        return 0
    if (head < 1 || length(new) != length(old) || new old !~ /^[0-9]+$/ || substr(new, 1, head) != substr(old, 1, head))
        return "?"
    return ("1" substr(new, head + 1)) - ("1" substr(old, head + 1))
}
