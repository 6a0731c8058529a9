"""`lltop files` and `lltop ps` put the culprit first, among many bystanders."""

import json
import random
import shlex
import subprocess
import time
from typing import Callable

from suite import lltop
from suite.checks.why import SIZE, all_osts, saturate_disk
from suite.cluster import Cluster
from suite.expect import between, equal, holds
from suite.host import REMOTE_DIRECTORY, REMOTE_FILES, Host
from suite.lltop import Json
from suite.load import Load
from suite.register import check

PROCESSES = 200
FILES_EACH = 3
# An emulated machine needs up to 20 s to read /proc for 200 processes, and seconds to log in.
DEADLINE = ["--deadline", "60"]
PATIENT = [*DEADLINE, "--duration", "10"]
# What `lltop why` promises with its default duration, and time to start and to disconnect.
WHY_DEADLINE_S = 27


def crowd(cluster: Cluster, clients: list[Host]) -> None:
    """The same user holds the same 600 files, which are spread over all OSTs, on each client."""
    directory = f"{cluster.directory}/crowd"
    clients[0].run(f"mkdir -m 777 {directory} && lfs setstripe -c 1 {directory}")
    for client in clients:
        program = f"{REMOTE_DIRECTORY}/crowd.py"
        client.run(f"install /dev/stdin {program}", (REMOTE_FILES / "crowd.py").read_text())
        command = f"python3 {program} {directory} --uid {cluster.uids[0]}"
        command += f" --processes {PROCESSES} --files {FILES_EACH}"
        process = subprocess.Popen(
            [*client.ssh, command], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert process.stdin and process.stdout
        cluster.undo(process.wait)
        cluster.undo(process.stdin.close)
        equal(f"the bystanders on {client.name}", process.stdout.readline(), b"ready\n")


def named(cluster: Cluster) -> list[str]:
    """The flags and servers of a run in which clients have names, without DNS."""
    nid_map = cluster.scratch / "nids"
    if not nid_map.exists():
        nid_map.write_text("".join(f"{host.nid()} {host.name}\n" for host in cluster.hosts))
    flags = ["-l", "root", "--scheduler", "none", "--nid-map", str(nid_map)]
    return [*flags, "--", *(server.name for server in cluster.servers)]


def trials(cluster: Cluster, trial: Callable[[int], bool]) -> None:
    count = cluster.options.trials
    first = sum(trial(number) for number in range(count))
    holds(f"the culprit came first in {first} of {count} trials", first >= 0.9 * count)


def is_first_file(cluster: Cluster, path: str, loads: list[Load]) -> bool:
    began = time.monotonic()
    result = lltop.run(cluster, "files", "--format", "json", *PATIENT, *named(cluster))
    took_s = time.monotonic() - began
    for load in loads:
        load.stop()
    if not result.stdout:
        print(f"    no answer: {result.stderr}", flush=True)
        return False
    report = json.loads(result.stdout)
    holds("over 500 files are open", report["open_files"] > 500)
    first = report["files"][0]
    reasons = ", ".join(reason["kind"] for reason in first["reasons"])
    print(f"    {took_s:.0f} s: {first['path']} ({reasons}) {report['notices']}", flush=True)
    return bool(first["path"] == path)


# This comes first, because after the trials a heavy load is the usual one.
@check
def why_names_file_and_process(cluster: Cluster) -> None:
    """A job saturates a disk. The answer has its file and its process, within the deadline."""
    ost, path = saturate_disk(cluster, 831, 832)
    arguments = named(cluster)
    began = time.monotonic()
    report = lltop.run_json(cluster, "why", *arguments)[0]
    between("seconds", time.monotonic() - began, 0, WHY_DEADLINE_S)
    holds("there is a lead", report["leads"], json.dumps(report))
    lead = report["leads"][0]
    holds("it has a file and a process", lead["files"] and lead["processes"], json.dumps(lead))
    equal("the file", (lead["files"][0]["path"], lead["files"][0]["targets"]), (path, [ost]))
    process = lead["processes"][0]
    equal("the process", (process["job"], process["files_in_use"]), ("831", [path]))


@check
def files_contended(cluster: Cluster) -> None:
    """Two clients append to one file."""
    crowd(cluster, cluster.clients)
    osts = all_osts(cluster)

    def trial(number: int) -> bool:
        path = cluster.path_on(random.choice(osts), f"crowd/shared-{number}")
        loads = [Load(cluster, it, 801, "append", path, size=100) for it in cluster.clients]
        return is_first_file(cluster, path, loads)

    trials(cluster, trial)


@check
def files_hot(cluster: Cluster) -> None:
    """One client reads or writes one file. Its position never moves, nor its time if it is read."""
    crowd(cluster, cluster.clients)
    osts = all_osts(cluster)

    def trial(number: int) -> bool:
        path = cluster.path_on(random.choice(osts), f"crowd/hot-{number}")
        client, kind = random.choice(cluster.clients), ("read", "write")[number % 2]
        client.run(f"dd if=/dev/zero of={path} bs={SIZE} count=16 oflag=direct")
        client.run(f"touch -d yesterday {path}")
        return is_first_file(cluster, path, [Load(cluster, client, 802, kind, path, size=SIZE)])

    trials(cluster, trial)


def is_storm(process: Json, directory: str) -> bool:
    return f"look-up-paths {directory} " in (process["command"] or "")


@check
def ps_storm(cluster: Cluster) -> None:
    """One process looks up missing names. It moves no bytes, and has no file open."""
    client = cluster.clients[0]
    crowd(cluster, [client])
    path = cluster.path_on(all_osts(cluster)[0], "steady")
    Load(cluster, client, 811, "write", path, size=SIZE, rate=2)

    def trial(_: int) -> bool:
        load = Load(cluster, client, 812, "look-up-paths", cluster.directory, user=1)
        began = time.monotonic()
        report = lltop.run_json(
            cluster, "ps", "-n", "0", *DEADLINE, "-l", "root", "--", client.name
        )[0]
        took_s = time.monotonic() - began
        totals = load.stop()
        holds("over 200 processes use Lustre", len(report["processes"]) > PROCESSES)
        first = report["processes"][0]
        print(
            f"    {took_s:.0f} s: job {first['job']}, {first['waits_per_s']:.0f} waits/s;"
            f" the storm made {totals['calls'] / totals['elapsed_s']:.0f} calls/s",
            flush=True,
        )
        owner = (first["job"], first["user"], first["files"])
        return is_storm(first, cluster.directory) and owner == ("812", load.uid, [])

    trials(cluster, trial)


@check
def ps_own_processes(cluster: Cluster) -> None:
    """An ordinary user finds their own storm, and is told that others are not seen."""
    client, uid = cluster.clients[0], cluster.uids[1]
    program = cluster.lltop_on_client()
    other = cluster.path_on(all_osts(cluster)[0], "other")
    Load(cluster, client, 821, "write", other, size=SIZE, rate=2)
    as_user = f"setpriv --reuid {uid} --regid {uid} --clear-groups"
    script = f"import os\nwhile True: os.access('{cluster.directory}/' + os.urandom(8).hex(), 0)"
    pid = client.run(f"{as_user} python3 -c {shlex.quote(script)} >/dev/null 2>&1 & echo $!")
    cluster.undo(lambda: client.run(f"kill {pid}"))
    report = json.loads(
        client.run(f"{as_user} env LLTOP_CONFIG=/dev/null {program} ps --no-sudo --format json")
    )
    equal("the processes", [it["pid"] for it in report["processes"]], [int(pid)])
    holds("it waits in Lustre", report["processes"][0]["wait_share"])
    equal("complete", report["complete"], False)
