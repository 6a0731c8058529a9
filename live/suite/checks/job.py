"""`lltop job` tells a cause, its victim and an unaffected job apart."""

import json

from suite import lltop
from suite.checks.why import SIZE, all_osts, jobs, limit_disk
from suite.cluster import MIB, Cluster
from suite.expect import equal, holds
from suite.lltop import Json, Watch
from suite.load import Load
from suite.register import check


def job(cluster: Cluster, *arguments: str) -> Json:
    summary = lltop.run_json(cluster, "job", *arguments)[0]
    print(f"    {summary['job']} {summary['verdict']}: {summary['message']}", flush=True)
    return summary


def episodes(summary: Json) -> list[tuple[str, tuple[str, ...]]]:
    return sorted({(it["role"], tuple(it["where"])) for it in summary["episodes"]})


@check
def job_verdicts(cluster: Cluster) -> None:
    """A job saturates one disk. A second shares it, and a third uses only the other server."""
    first, second = cluster.clients
    busy, quiet = cluster.oss[0].targets()[0], cluster.oss[1].targets()[0]
    limit_disk(cluster, busy, 6 * MIB)
    recording = str(cluster.scratch / "job-recording")
    # The awk filter has its own way to send histograms.
    watch = Watch(cluster, "--by", "job", "--reduce", "always", "--record", recording, interval=10)

    def writer(client: int, number: int, ost: str, size: int = SIZE, **options: float) -> Load:
        path = cluster.path_on(ost, f"{number}-{ost}")
        host = cluster.clients[client]
        return Load(cluster, host, number, "write", path, user=client, size=size, **options)

    loads = {
        "802": [writer(1, 802, ost, rate=2) for ost in all_osts(cluster)],
        "803": [writer(0, 803, quiet, size=SIZE // 2, rate=3)],
    }
    watch.take(1)
    # A few large requests would be too light a load for a disk that is usually fast.
    loads["801"] = [writer(0, 801, busy, size=SIZE // 4, threads=12)]
    # A slow server's job statistics are not read for every frame, and only they name the job.
    watch.until(
        "the job to be named",
        lambda frame: any("801" in jobs(it) for it in lltop.findings([frame])),
        150,
    )
    live = job(
        cluster, "802", "--live", "--duration", "20", *lltop.live_arguments(cluster.servers, 5)
    )
    # On a busy host, the whole server may be slow for a frame.
    parts = {(role, busy in targets) for role, targets in episodes(live)}
    equal("the victim, live", (live["verdict"], parts), ("victim", {("victim", True)}))
    totals = {number: [load.stop() for load in loads[number]] for number in sorted(loads)}
    # The last requests count only once the job statistics have been read again.
    watch.until(
        "job statistics without these jobs",
        lambda frame: frame["complete"] and not any(lltop.rows([frame], job=it) for it in loads),
        150,
    )
    watch.settle()
    watch.process.terminate()
    watch.process.wait()

    for number, verdict, size, strangers in [
        ("801", "cause", SIZE // 4, [second.name, str(cluster.uids[1])]),
        ("802", "victim", SIZE, [first.name, str(cluster.uids[0])]),
        ("803", "unaffected", SIZE // 2, [second.name, str(cluster.uids[1])]),
    ]:
        summary = job(cluster, number, "--numeric", recording)
        met = [] if verdict == "unaffected" else [(verdict, (busy,))]
        equal("verdict and episodes", (summary["verdict"], episodes(summary)), (verdict, met))
        calls = sum(total["calls"] for total in totals[number])
        shown = lltop.total(watch.frames, "write_bytes", job=number)
        equal("bytes, against the live view", summary["delta"]["write_bytes"], shown)
        print(f"    notices: {summary['notices']}", flush=True)
        equal("bytes written", summary["delta"]["write_bytes"], calls * size)
        histogram = [{"max_bytes": size, "count": calls}]
        sizes = summary["write_sizes"]["histogram"]
        equal("sized writes", sum(it["count"] for it in sizes), summary["delta"]["ops"]["write"])
        # The client joins some writes of concurrent threads into larger requests.
        if verdict != "cause":
            equal("sizes", sizes, histogram)
        text = json.dumps(summary)
        holds("no other node or user is named", not any(f'"{it}"' in text for it in strangers))
