"""Latency includes the disk."""

import time
from statistics import median

from suite.cluster import MIB, Cluster
from suite.expect import equal, near
from suite.lltop import Watch, findings, rows
from suite.load import Load
from suite.register import check

SIZE = MIB // 16


@check
def slow_disk(cluster: Cluster) -> None:
    """A slow disk shows in its target's and its server's latency, and is named."""
    limit_disk = cluster.hook("limit-disk")
    server = cluster.oss[1]
    slow = server.targets()[0]
    peers = cluster.oss[0].targets()
    by_target = Watch(cluster, "--by", "target", interval=10)
    by_server = Watch(cluster, "--by", "server", interval=10)
    paths = {ost: cluster.path_on(ost, ost) for ost in [slow, *peers]}
    limit_disk(slow, str(MIB // 2))
    cluster.undo(lambda: limit_disk(slow, "0"))
    client = cluster.clients[0]
    victim = Load(cluster, client, 301, "write", paths[slow], size=SIZE, threads=2)
    for ost in peers:
        Load(cluster, client, 302, "write", paths[ost], size=SIZE, rate=6)

    equal("slow targets", by_target.finding("slow_target")["where"], [slow])
    # The frames so far may include the time before the workload began.
    time.sleep(35)
    of_target = [row["mean_us"] / 1000 for row in rows(by_target.frames[-3:], target=slow)]
    of_server = [row["mean_us"] / 1000 for row in rows(by_server.frames[-2:], server=server.name)]
    totals = victim.stop()
    true_ms = 1000 * totals["busy_s"] / totals["calls"]
    near("the server's latency in ms", median(of_server), true_ms, 0.2)
    near("the target's latency in ms", median(of_target), true_ms, 0.2)
    equal(
        "accused", [finding["who"] for finding in findings(by_target.frames) if finding["who"]], []
    )
