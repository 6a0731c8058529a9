"""`lltop why` names each kind of cause, and calls a busy file system healthy."""

import json
import time

from suite import lltop
from suite.checks.faults import power_off, power_on
from suite.cluster import MIB, Cluster
from suite.expect import between, equal, holds, wait_for
from suite.lltop import Json
from suite.load import Load
from suite.register import check

SIZE = MIB // 4
# The default duration, the longest wait for a slow host, and the closer look.
DEADLINE_S = 30
# OBD_FAIL_PTLRPC_PAUSE_REQ: a thread sleeps for `fail_val` milliseconds before each request.
PAUSE_EACH_REQUEST = "0x50a"


def why(cluster: Cluster) -> Json:
    """Runs it as a user would, with its default timing."""
    began = time.monotonic()
    servers = (server.name for server in cluster.servers)
    report = lltop.run_json(cluster, "why", "--numeric", "-l", "root", "--", *servers)[0]
    between("seconds", time.monotonic() - began, 0, DEADLINE_S)
    for finding in report["findings"] + report["remarks"]:
        print(f"    {finding['severity']} {finding['kind']}: {finding['message']}", flush=True)
    return report


def first_finding(cluster: Cluster, kind: str, where: list[str]) -> Json:
    report = why(cluster)
    holds("there is a finding", report["findings"], json.dumps(report))
    first: Json = report["findings"][0]
    equal("the first finding", (first["kind"], first["where"]), (kind, where))
    return first


def jobs(finding: Json) -> list[str]:
    return [culprit["job"] for culprit in finding["culprits"]]


def all_osts(cluster: Cluster) -> list[str]:
    return sorted(ost for server in cluster.oss for ost in server.targets())


def even_load(cluster: Cluster, client: int, job: int, kind: str = "write") -> None:
    """One job makes two requests a second to every OST."""
    host = cluster.clients[client]
    for ost in all_osts(cluster):
        path = cluster.path_on(ost, f"{job}-{ost}")
        if kind == "read":
            host.run(f"dd if=/dev/zero of={path} bs={SIZE} count=16 oflag=direct")
        Load(cluster, host, job, kind, path, user=client, size=SIZE, rate=2)


def limit_disk(cluster: Cluster, ost: str, bytes_per_s: int) -> None:
    limit = cluster.hook("limit-disk")
    limit(ost, str(bytes_per_s))
    cluster.undo(lambda: limit(ost, "0"))


def saturate_disk(cluster: Cluster, hog: int, other: int) -> tuple[str, str]:
    """One job saturates a disk that another uses lightly. Returns the OST and the hog's file."""
    ost = cluster.oss[0].targets()[0]
    limit_disk(cluster, ost, 6 * MIB)
    even_load(cluster, 1, other)
    path = cluster.path_on(ost, "hog")
    # Twenty larger requests a second would leave a healthy disk of this speed almost idle.
    Load(cluster, cluster.clients[0], hog, "write", path, size=SIZE // 4, threads=12)
    return ost, path


@check
def why_healthy(cluster: Cluster) -> None:
    """Two jobs use every OST and the MDT, and nothing is wrong."""
    even_load(cluster, 0, 701)
    even_load(cluster, 1, 702, "read")
    Load(cluster, cluster.clients[0], 701, "chmod", f"{cluster.directory}/modes", rate=20)
    time.sleep(20)
    report = why(cluster)
    equal("status and findings", (report["status"], report["findings"]), ("ok", []))


@check
def why_slow_disk(cluster: Cluster) -> None:
    """A slow disk is named with its server and device, and no job is blamed."""
    server = cluster.oss[1]
    ost = server.targets()[0]
    even_load(cluster, 0, 711)
    even_load(cluster, 1, 712)
    limit_disk(cluster, ost, MIB // 2)
    finding = first_finding(cluster, "slow_target", [ost])
    equal("culprits", finding["culprits"], [])
    named = (finding["evidence"]["server"], finding["evidence"]["device"])
    equal("server and device", named, (server.name, cluster.device_of(server, ost)[0]))
    equal("affected jobs", sorted(finding["affected"]["largest"]), ["711", "712"])


@check
def why_saturating_job(cluster: Cluster) -> None:
    """A job saturates a disk that serves the other job well. Only the first is blamed."""
    ost, _ = saturate_disk(cluster, 721, 722)
    finding = first_finding(cluster, "hot_target", [ost])
    equal("culprits", jobs(finding), ["721"])
    equal("affected jobs", finding["affected"]["largest"], ["722"])


@check
def why_metadata_storm(cluster: Cluster) -> None:
    """One job makes another wait for the MDS."""
    storm, bystander = cluster.clients
    # Two small clients cannot saturate an MDS, so it is given 20 threads that take 100 ms for each
    # request. That is far more than the other job needs, and than the earlier checks' mean load.
    cluster.set(cluster.mds, "mds.MDS.mdt.threads_max", "20")
    cluster.set(cluster.mds, "fail_val", "100")
    cluster.set(cluster.mds, "fail_loc", PAUSE_EACH_REQUEST)
    cluster.set(storm, f"mdc.{cluster.mdt}-*.max_rpcs_in_flight", "64")
    victim = Load(cluster, bystander, 732, "chmod", f"{cluster.directory}/own", user=1, rate=5)
    equal("findings before the storm", why(cluster)["findings"], [])
    before = victim.reports[-1]
    Load(cluster, storm, 731, "look-up-missing", cluster.directory, threads=48)
    began = victim.reports[-1]
    finding = first_finding(cluster, "metadata_storm", [cluster.mdt])
    culprits = [culprit["client"] for culprit in finding["culprits"]]
    equal("culprits", culprits, [storm.nid()] if cluster.counts_locks else [])
    if cluster.counts_locks:
        equal("affected", finding["affected"]["largest"], [bystander.nid()])
    end = victim.reports[-1]
    during_s = (end["busy_s"] - began["busy_s"]) / (end["calls"] - began["calls"])
    slowdown = during_s / (before["busy_s"] / before["calls"])
    holds(f"the other job's calls took {slowdown:.1f} times as long", slowdown > 1.5)


@check
def why_lock_contention(cluster: Cluster) -> None:
    """Two clients append to one file."""
    ost = cluster.oss[0].targets()[1]
    log = cluster.path_on(ost, "log")
    for client in cluster.clients:
        Load(cluster, client, 741, "append", log, size=100)
    culprits = jobs(first_finding(cluster, "lock_fight", [ost]))
    equal("culprits", culprits, ["741"] if cluster.counts_locks else [])


@check
def why_slow_link(cluster: Cluster) -> None:
    """One client's link is slow. It is named, and no target is."""
    slow = cluster.clients[0]
    even_load(cluster, 0, 751)
    even_load(cluster, 1, 752)
    address = slow.nid().split("@")[0]
    interface = slow.run(f"ip -o address show to {address}").split()[1]
    slow.run(f"tc qdisc add dev {interface} root tbf rate 8mbit burst 32k latency 2s")
    cluster.undo(lambda: slow.run(f"tc qdisc del dev {interface} root"))
    report = why(cluster)
    named = [(finding["kind"], finding["who"]) for finding in report["findings"]]
    equal("findings", named, [("slow_client", {"client": slow.nid()})])


@check
def why_full_ost(cluster: Cluster) -> None:
    """An OST has no space left."""
    server = cluster.oss[1]
    ost = server.targets()[1]
    free_kib = int(server.get(f"osd-*.{ost}.kbytesavail"))
    path = cluster.path_on(ost, "filler")

    def is_empty_again() -> bool:
        return int(server.get(f"osd-*.{ost}.kbytesavail")) > free_kib // 2

    cluster.undo(lambda: wait_for("free space", is_empty_again))
    cluster.undo(lambda: cluster.clients[0].run(f"rm {path}"))
    cluster.clients[0].run(f"fallocate -l {free_kib * 97 // 100}K {path}")
    time.sleep(3)
    first_finding(cluster, "target_full", [ost])


@check
def why_dead_server(cluster: Cluster) -> None:
    """An OSS loses power. It is named, and does not hold lltop past its deadline."""
    cluster.hook("power")
    server = cluster.oss[0]
    devices = {ost: cluster.device_of(server, ost) for ost in server.targets()}
    power_off(cluster, server)
    try:
        first_finding(cluster, "server_unreachable", [server.name])
    finally:
        power_on(cluster, server)
        for device, mount_point in devices.values():
            cluster.mount_target(server, device, mount_point)
        for ost in devices:
            cluster.wait_for_recovery(server, ost)
