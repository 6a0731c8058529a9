"""Evictions, failover and a locked-down kernel."""

import re

from suite import lltop
from suite.cluster import MIB, Cluster
from suite.expect import Skipped, equal, holds, wait_for
from suite.host import Host
from suite.lltop import Json, Watch, rows, total
from suite.load import Load
from suite.register import check

LOCKDOWN = "/sys/kernel/security/lockdown"


def events(frames: list[Json], kind: str) -> list[str]:
    """The targets of the events of one kind. Frames repeat an event for some minutes."""
    every = (event for frame in frames for event in frame["events"])
    distinct = {(event["target"], event["time"]) for event in every if event["kind"] == kind}
    return sorted(target for target, _ in distinct)


def power_on(cluster: Cluster, host: Host) -> None:
    cluster.hook("power")("on", host.name)
    wait_for(f"{host.name} to boot", lambda: host.attempt("true").returncode == 0, 600)
    host.install_files()


def power_off(cluster: Cluster, host: Host) -> None:
    host.disconnect()
    cluster.hook("power")("off", host.name)


@check
def eviction(cluster: Cluster) -> None:
    """A real eviction is reported, on its target."""
    server, client = cluster.oss[0], cluster.clients[1]
    ost = server.targets()[0]
    Load(cluster, client, 601, "write", cluster.path_on(ost, "file"), calls=1).wait()
    watch = Watch(cluster)
    server.set(f"obdfilter.{ost}.evict_client", client.get(f"llite.{cluster.fs}-*.uuid"))
    equal("evictions", events(watch.settle(), "eviction"), [ost])
    wait_for(
        "the client",
        lambda: client.attempt(f"cat {cluster.directory}/file | wc -c").stdout.strip() == str(MIB),
    )


@check
def power_loss_and_failover(cluster: Cluster) -> None:
    """An OSS loses power and its partner takes over: no false eviction, and no spike."""
    cluster.hook("power")
    lost, partner = cluster.oss
    devices = {ost: cluster.device_of(lost, ost) for ost in lost.targets()}
    moved, stays = next(iter(devices)), partner.targets()[0]
    paths = [cluster.path_on(ost, ost) for ost in (moved, stays)]
    watch = Watch(cluster, "--by", "target")
    loads = [Load(cluster, cluster.clients[1], 611, "write", path, rate=1) for path in paths]
    watch.take(3)

    def fail_back() -> None:
        power_on(cluster, lost)
        for ost, (device, mount_point) in devices.items():
            partner.attempt(f"umount {mount_point}")
            cluster.mount_target(lost, device, mount_point)
            cluster.wait_for_recovery(lost, ost)

    logged = len(partner.kernel_log())
    power_off(cluster, lost)
    try:
        watch.until("missing targets", lambda frame: moved in frame["missing_targets"])
        for device, mount_point in devices.values():
            cluster.mount_target(partner, device, mount_point)
        for ost in devices:
            cluster.wait_for_recovery(partner, ost)
        log = "\n".join(partner.kernel_log()[logged:])
        # Lustre gives up on an idle client that does not notice the failover in time.
        evicted = re.findall(r"(\S+): Recovery over .* and [1-9]\d* (?:was|were) evicted", log)
        written = [load.stop()["bytes"] for load in loads]
        watch.take(5)
        frames = list(watch.frames)
    finally:
        fail_back()

    equal("failovers", events(frames, "failover"), list(devices))
    equal("evictions", events(frames, "eviction"), sorted(evicted))
    equal("bytes of the OST that stayed", total(frames, "write_bytes", target=stays), written[1])
    shown = total(frames, "write_bytes", target=moved)
    # The client sends the write that was in flight again.
    holds(f"the moved OST shows {shown} of {written[0]} bytes", shown <= written[0] + MIB)
    holds("its gap is reported", any(moved in frame["gaps"] for frame in frames))
    holds("it is shown again", rows(frames[-5:], target=moved))


@check
def kernel_lockdown(cluster: Cluster) -> None:
    """Under kernel lockdown, lltop names the cause, and does not tell root to become root."""
    cluster.hook("power")
    client = cluster.clients[1]
    if client.attempt(f"grep -q integrity {LOCKDOWN}").returncode != 0:
        raise Skipped("the client's kernel has no lockdown")
    source = client.run(f"findmnt -n -o SOURCE {cluster.mount}")
    client.run(f"echo confidentiality >{LOCKDOWN}")
    try:
        arguments = lltop.live_arguments([client])
        result = lltop.run(cluster, "--source", "clients", "-c", "1", *arguments)
    finally:
        # Only a reboot ends a lockdown.
        client.run(f"umount {cluster.mount}")
        power_off(cluster, client)
        power_on(cluster, client)
        cluster.mount_target(client, source, cluster.mount)
    message = result.stdout + result.stderr
    holds("lockdown is named", "lockdown" in message, message)
    holds("root is not told to become root", "as root" not in message, message)
