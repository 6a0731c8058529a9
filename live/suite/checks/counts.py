"""Bytes and calls are exact, in every view and by every route."""

import re
import socket
import urllib.request
from functools import partial
from typing import Optional

from suite import lltop
from suite.cluster import MIB, Cluster
from suite.expect import between, equal, holds, wait_for
from suite.host import Host
from suite.lltop import FaultyShell, Json, Watch, rows, total
from suite.load import Load
from suite.register import check


class KnownLoad:
    """Job 101 writes 24 MiB and reads 8. Another user's job 102 writes 10 and makes 300 chmods."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.osts = [server.targets()[0] for server in cluster.oss]
        self.paths = [cluster.path_on(ost, ost) for ost in self.osts]
        self.nids = [client.nid() for client in cluster.clients]

    def run(self) -> None:
        cluster, (first, second) = self.cluster, self.cluster.clients
        writer = Load(cluster, first, 101, "write", self.paths[0], calls=24)
        Load(cluster, second, 102, "write", self.paths[1], user=1, calls=10).wait()
        writer.wait()
        Load(cluster, first, 101, "read", self.paths[0], calls=8).wait()
        Load(cluster, second, 102, "chmod", f"{cluster.directory}/mode", user=1, calls=300).wait()

    def compare(self, label: str, frames: list[Json], *keys: dict[str, str]) -> None:
        first, second = keys
        shown = [
            total(frames, "write_bytes", **first) / MIB,
            total(frames, "read_bytes", **first) / MIB,
            total(frames, "write_bytes", **second) / MIB,
        ]
        equal(f"{label}: MiB written, read and written", shown, [24, 8, 10])

    def compare_clients(self, label: str, frames: list[Json]) -> None:
        keys = [{"client": nid, "target": ost} for nid, ost in zip(self.nids, self.osts)]
        self.compare(label, frames, *keys)
        chmods = total(frames, "setattr", client=self.nids[1], target=self.cluster.mdt)
        equal(f"{label}: chmods", chmods, 300)

    def compare_jobs(self, label: str, frames: list[Json]) -> None:
        owners = zip(("101", "102"), self.cluster.uids, self.osts)
        keys = [{"job": job, "user": str(uid), "target": ost} for job, uid, ost in owners]
        self.compare(label, frames, *keys)
        equal(f"{label}: chmods", total(frames, "setattr", job="102", target=self.cluster.mdt), 300)


def compare_live_counts(cluster: Cluster, *options: str, interval: int = lltop.INTERVAL_S) -> None:
    load = KnownLoad(cluster)
    by_client = Watch(cluster, "--by", "client,target", *options, interval=interval)
    by_job = Watch(cluster, "--by", "job,user,target", *options, interval=interval)
    load.run()
    load.compare_clients("by client", by_client.settle())
    load.compare_jobs("by job", by_job.settle())
    equal("findings", lltop.findings(by_job.frames), [])


@check
def counts(cluster: Cluster) -> None:
    """Counts by client, job, user and target equal the workload's own."""
    compare_live_counts(cluster, "--reduce", "never")


@check
def counts_reduced(cluster: Cluster) -> None:
    """The same through the awk filter."""
    compare_live_counts(cluster, "--reduce", "always")


@check
def counts_without_a_lasting_connection(cluster: Cluster) -> None:
    """The same with --no-persist."""
    # Each read is a login, which takes seconds on an emulated CPU.
    compare_live_counts(cluster, "--no-persist", interval=15)


@check
def recording(cluster: Cluster) -> None:
    """A recording replays the same counts, and knows which job was on which OST."""
    load, directory = KnownLoad(cluster), str(cluster.scratch / "recording")
    watch = Watch(cluster, "--record", directory)
    load.run()
    watch.settle()
    watch.process.terminate()
    watch.process.wait()

    def replay(*options: str) -> list[Json]:
        return lltop.run_json(cluster, "replay", "--numeric", "-n0", "-t0", *options, directory)

    load.compare_clients("by client", replay("--by", "client,target"))
    load.compare_jobs("summary by job", replay("--summary", "--by", "job,user,target"))
    on_target = replay("--by", "job", "--filter", f"target={load.osts[1]}")
    equal("MiB of job 102 on its OST", total(on_target, "write_bytes", job="102") / MIB, 10)


def scrape(port: int, metric: str, label: str) -> Optional[float]:
    """The sum of the series that have `label`, or None if there is none."""
    try:
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as response:
            text = response.read().decode()
    except OSError:
        return None
    values = re.findall(rf"^{metric}\{{.*{re.escape(label)}.*\}} (\S+)$", text, re.MULTILINE)
    return sum(map(float, values)) if values else None


@check
def exporter(cluster: Cluster) -> None:
    """A new job's series reaches the true total while requests keep coming."""
    load = KnownLoad(cluster)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    arguments = lltop.live_arguments(cluster.servers)
    lltop.start(cluster, "export", "--listen", f"127.0.0.1:{port}", *arguments)
    for host in cluster.servers:
        label = f'server="{host.name}"'
        wait_for(host.name, partial(scrape, port, "lltop_server_up", label))
    load.run()

    def written_mib() -> list[float]:
        metric = "lustre_job_write_bytes_total"
        return [(scrape(port, metric, f'jobid="{job}"') or 0) / MIB for job in (101, 102)]

    wait_for("the jobs' series", lambda: sum(written_mib()) >= 34)
    equal("MiB written by the two jobs", written_mib(), [24, 10])


@check
def clients_as_source(cluster: Cluster) -> None:
    """The clients' own counters give the same bytes, also for a client named twice."""
    load = KnownLoad(cluster)
    first, second = cluster.clients
    address = Host(load.nids[0].split("@")[0], cluster.scratch)
    watch = Watch(cluster, "--source", "clients", hosts=[first, second, address])
    load.run()
    frames = watch.settle()
    equal("MiB written", total(frames, "write_bytes") / MIB, 34)
    equal("MiB of the second client", total(frames, "write_bytes", client=second.name) / MIB, 10)


@check
def traffic_without_a_job_id(cluster: Cluster) -> None:
    """`(no job id)` has what an untagged client wrote, and none of a job's traffic."""
    tagged, untagged = cluster.clients
    ost = cluster.oss[0].targets()[0]
    cluster.set(untagged, "jobid_var", "disable")
    job = Load(cluster, tagged, 111, "write", cluster.path_on(ost, "tagged"), rate=2)
    path = cluster.path_on(ost, "untagged")
    shell = FaultyShell(cluster)
    # The first reads of job_stats come late.
    with shell.slow_jobs(cluster.oss[0], 7):
        watch = Watch(cluster, "--by", "job", *shell.options)
        watch.take(3)
    watch.take(8)
    Load(cluster, untagged, 112, "write", path, calls=40).wait()
    job.stop()
    watch.take(8)
    # The row is an estimate: a request can fall between the reads of clients and jobs.
    between("untagged MiB", total(watch.settle(), "write_bytes", job=None) / MIB, 39, 42)
    holds("the row is marked", all(row["estimated"] for row in rows(watch.frames, job=None)))


@check
def burst_during_a_dropped_connection(cluster: Cluster) -> None:
    """After a reconnect through the awk filter, a new job's whole burst is counted."""
    load, shell = KnownLoad(cluster), FaultyShell(cluster)
    options = ["--reduce", "always", *shell.options]
    by_client = Watch(cluster, "--by", "client,target", *options)
    by_job = Watch(cluster, "--by", "job,user,target", *options)
    by_job.take(3)
    shell.cut()
    load.run()
    holds("the outage is shown", not by_job.take(2)[-1]["complete"])
    shell.restore()
    load.compare_clients("by client", by_client.settle())
    load.compare_jobs("by job", by_job.settle())
