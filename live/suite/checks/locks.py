"""Lock contention is found, and only those who take part are named."""

from suite.cluster import Cluster
from suite.expect import equal, holds
from suite.lltop import Watch, findings, total
from suite.load import Load
from suite.register import check


@check
def lock_contention(cluster: Cluster) -> None:
    """Two clients append to one file. Another job on one of their nodes is not blamed."""
    contended, other = cluster.oss[0].targets()[:2]
    log = cluster.path_on(contended, "log")
    watch = Watch(cluster, "--by", "job", interval=10)
    first = cluster.clients[0]
    Load(cluster, first, 402, "write", cluster.path_on(other, "own"), user=1, rate=4, size=4096)
    for client in cluster.clients:
        Load(cluster, client, 401, "append", log, size=100)
    equal("where", watch.finding("lock_fight")["where"], [contended])
    watch.take(2)
    fights = findings(watch.frames, "lock_fight")
    blamed = {finding["who"].get("job") for finding in fights}
    equal("blamed", blamed - {None}, {"401"} if cluster.counts_locks else set())


@check
def lock_contention_beside_a_writer(cluster: Cluster) -> None:
    """A job that writes its own file on the contended OST, from the same node, is not blamed."""
    ost = cluster.oss[0].targets()[0]
    log, own = cluster.path_on(ost, "log"), cluster.path_on(ost, "own")
    watch = Watch(cluster, "--by", "job", interval=10)
    Load(cluster, cluster.clients[0], 412, "write", own, user=1, size=4096)
    for client in cluster.clients:
        Load(cluster, client, 411, "append", log, size=100)
    if cluster.counts_locks:
        watch.finding("lock_fight")
    else:
        watch.take(1)
    for frame in watch.take(2):
        is_seen = findings([frame], "lock_fight") or "lock_fight" in frame["unchecked"]
        holds("it is found or called unchecked", is_seen, frame)
    blamed = {finding["who"].get("job") for finding in findings(watch.frames, "lock_fight")}
    holds("job 412 is not blamed", "412" not in blamed, blamed)


@check
def one_writer_of_small_files(cluster: Cluster) -> None:
    """One Python process that writes new files waits for its own locks. That is no contention."""
    directory = cluster.path_on(cluster.oss[0].targets()[0], "files", directory=True)
    watch = Watch(cluster)
    writer = Load(cluster, cluster.clients[0], 421, "create", directory, size=4096)
    frames = watch.take(6)
    writer.stop()
    if cluster.counts_locks:
        holds("the client waited for locks", total(frames, "ldlm_cp_callback") > 100)
    holds("it made many files", total(frames, "open") > 100)
    equal("lock contention", findings(watch.frames, "lock_fight"), [])
