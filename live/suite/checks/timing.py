"""Rates stay true when a server stalls, its clock steps or a read is slow."""

from suite.cluster import Cluster
from suite.expect import between, equal, holds, near
from suite.host import REMOTE_DIRECTORY
from suite.lltop import INTERVAL_S, FaultyShell, Json, Watch, findings, rates, rows, total
from suite.load import Load
from suite.register import check

RATE = 20
# The workload's own pace varies by a few calls in a frame.
TOLERANCE = 0.1


def start_paced_jobs(cluster: Cluster) -> list[Load]:
    return [
        Load(cluster, client, 200 + index, "chmod", f"{cluster.directory}/{index}", rate=RATE)
        for index, client in enumerate(cluster.clients)
    ]


def compare_rates(label: str, frames: list[Json], **key: str) -> None:
    shown = rates(frames, "setattr", **key)
    near(f"{label}: lowest rate", min(shown), RATE, TOLERANCE)
    near(f"{label}: highest rate", max(shown), RATE, TOLERANCE)


@check
def stall_within_an_answer(cluster: Cluster) -> None:
    """A stall between two clients' records bends neither client's rate."""
    start_paced_jobs(cluster)
    nids = [client.nid() for client in cluster.clients]
    watch = Watch(cluster, *FaultyShell(cluster).options, hosts=[cluster.mds])
    first = len(watch.frames)
    cluster.mds.run(f"echo {max(nids)} 2 >{REMOTE_DIRECTORY}/stall")
    watch.take(6)
    frames = watch.frames[first:]
    slowest = max(frame["servers"][0]["fetch_s"] or 0 for frame in frames)
    # A frame waits half an interval for an answer, and shows how long it has waited.
    between("the stalled read, in seconds", slowest, 0.9 * INTERVAL_S / 2, 30)
    for nid in nids:
        compare_rates(nid, frames, client=nid)


@check
def clock_step(cluster: Cluster) -> None:
    """A step of the server's clock by a second, forward and back, bends no rate."""
    loads = start_paced_jobs(cluster)
    by_client = Watch(cluster, hosts=[cluster.mds])
    by_job = Watch(cluster, "--by", "job", hosts=[cluster.mds])
    first_by_client, first_by_job = len(by_client.frames), len(by_job.frames)
    for seconds in (1, -1):
        cluster.mds.run(f"date -s '{seconds:+} seconds'")
        by_job.take(3)
    compare_rates("by client", by_client.frames[first_by_client:], client=cluster.clients[0].nid())
    compare_rates("by job", by_job.frames[first_by_job:], job=loads[0].job)


@check
def slow_job_statistics(cluster: Cluster) -> None:
    """A slow read of job_stats does not hold up clients, or get a stopped job accused."""
    shell, (first, second) = FaultyShell(cluster), cluster.clients
    stopped = Load(cluster, first, 210, "chmod", f"{cluster.directory}/a", threads=4)
    watch = Watch(cluster, "--by", "job", *shell.options, hosts=[cluster.mds])
    with shell.slow_jobs(cluster.mds, 6 * INTERVAL_S):
        watch.take(2)
        stopped.stop()
        Load(cluster, second, 211, "chmod", f"{cluster.directory}/b", user=1, threads=4)
        watch.take(2)
        during = watch.take(4)
    equal("the server's states", {frame["servers"][0]["state"] for frame in during}, {"ok"})
    blamed = [finding["who"].get("job") for finding in findings(during + watch.take(6))]
    holds("the stopped job is not accused", stopped.job not in blamed, blamed)


@check
def records_older_than_the_run(cluster: Cluster) -> None:
    """What a job did before lltop started is never counted."""
    Load(cluster, cluster.clients[0], 220, "chmod", f"{cluster.directory}/a", calls=500).wait()
    watch = Watch(cluster, "--by", "job", hosts=[cluster.mds])
    Load(cluster, cluster.clients[0], 220, "chmod", f"{cluster.directory}/a", calls=50).wait()
    holds("the job is shown", rows(watch.settle(), job="220"))
    equal("its chmods", total(watch.frames, "setattr", job="220"), 50)


@check
def health_check_that_writes(cluster: Cluster) -> None:
    """With enable_health_write=1, each read writes to the OSTs, so lltop makes few of them."""
    server = cluster.oss[0]
    cluster.set(server, "enable_health_write", "1")
    watch = Watch(cluster, *FaultyShell(cluster).options, hosts=[server])
    server.run(f": >{REMOTE_DIRECTORY}/health-reads")
    watch.take(15)
    reads = int(server.run(f"wc -l <{REMOTE_DIRECTORY}/health-reads"))
    between("reads of health_check in 15 frames", reads, 1, 2)
