"""`lltop usage` against `lfs quota`, and the owner of a target's growth."""

import shlex

from suite import lltop
from suite.cluster import Cluster
from suite.expect import Skipped, equal, holds, wait_for
from suite.lltop import Json, Watch
from suite.register import check


def usage(cluster: Cluster, *arguments: str) -> Json:
    servers = [host.name for host in cluster.servers]
    return lltop.run_json(cluster, "usage", "--numeric", "-l", "root", *arguments, *servers)[0]


def lfs_quota(cluster: Cluster, flag: str, owner: str) -> tuple[int, int]:
    """The bytes and the files of one owner."""
    text = cluster.clients[0].run(f"lfs quota -q {flag} {owner} {shlex.quote(cluster.mount)}")
    words = text.split()
    return int(words[1].rstrip("*")) * 1024, int(words[5].rstrip("*"))


def append(path: str, uid: int, mebibytes: int) -> str:
    """A command that adds to a file. The owner must be set before any object is written."""
    quoted = shlex.quote(path)
    flags = "oflag=append conv=notrunc,fsync status=none"
    write = f"dd if=/dev/zero of={quoted} bs=1M count={mebibytes} {flags}"
    return f"chown {uid}:{uid} {quoted} && {write}"


@check
def usage_equals_lfs_quota(cluster: Cluster) -> None:
    """Two users have files on every OST, and then nothing happens."""
    osts = [ost for server in cluster.oss for ost in server.targets()]
    for size, uid in zip((3, 5), cluster.uids):
        for ost in osts:
            cluster.clients[0].run(append(cluster.path_on(ost, f"{uid}-{ost}"), uid, size))
    for by, flag in [("user", "-u"), ("group", "-g")]:
        for reduce in ["never", "always"]:

            def at_rest(by: str = by, flag: str = flag, reduce: str = reduce) -> list[Json]:
                # Earlier checks' files may still be being freed.
                owners = ["0", *map(str, cluster.uids[:2])]
                before = [lfs_quota(cluster, flag, owner) for owner in owners]
                document = usage(cluster, "--by", by, "--reduce", reduce)
                if before != [lfs_quota(cluster, flag, owner) for owner in owners]:
                    return []
                for owner, true in zip(owners, before):
                    (row,) = lltop.rows([document], **{by: owner})
                    equal(f"bytes and files of {by} {owner}", (row["bytes"], row["files"]), true)
                return [document]

            (document,) = wait_for("the file system to be idle", at_rest, 300)
            holds("every target is counted", document["complete"], document["notices"])


@check
def runaway_writer(cluster: Cluster) -> None:
    """One user keeps adding to an OST that is 91% full. Another owns more, and adds little."""
    client, server = cluster.clients[0], cluster.oss[0]
    ost, (runaway, bystander) = server.targets()[0], cluster.uids[:2]

    def mebibytes(parameter: str) -> int:
        return int(server.get(f"osd-*.{ost}.{parameter}")) // 1024

    available = mebibytes("kbytesavail")
    usable = mebibytes("kbytestotal") - mebibytes("kbytesfree") + available
    if available > 8192:
        raise Skipped("needs an OST with at most 8 GiB free")
    # The MDS may put a new file elsewhere once the OST is nearly full.
    paths = [cluster.path_on(ost, name) for name in ("runaway", "bystander")]
    ballast = available - usable * 9 // 100
    client.run(append(cluster.path_on(ost, "ballast"), bystander, max(ballast, 1)))
    watch = Watch(cluster, "--usage-interval", "20", interval=5)
    # From 95% the finding is `target_full`, so there are about 30 steps.
    step = max(usable // 1000, 2)

    def named() -> list[Json]:
        if mebibytes("kbytesavail") < usable * 5 // 100:
            holds("the writer is named before the OST is full", False, watch.frames[-1:])
        client.run(append(paths[0], runaway, step))
        client.run(f"chown {bystander} {shlex.quote(paths[1])} && echo >>{shlex.quote(paths[1])}")
        filling = lltop.findings(watch.take(1), "filling")
        return [it for it in filling if "of the growth" in it["message"]]

    finding = wait_for("the owner of the growth", named, 400)[0]
    print(f"    {finding['message']}", flush=True)
    equal("the user and the OST", (finding["who"]["user"], finding["where"]), (str(runaway), [ost]))
    holds("the OST still has room", mebibytes("kbytesavail") > step)
