"""Every command that lltop prints is run as printed, and so is its undo."""

import json
import re
from functools import partial
from typing import Optional

from suite import lltop
from suite.cluster import MIB, Cluster
from suite.expect import Skipped, equal, holds, wait_for
from suite.host import Host
from suite.load import Load
from suite.register import check

KERNEL_TROUBLE = re.compile(r"WARNING:|LBUG|BUG:|refcount_t")


def commands(advice: str) -> list[str]:
    return re.findall(r"`([^`]+)`", advice)


def paste(host: Host, command: str, **placeholders: str) -> str:
    """Runs a printed command, which must succeed and leave the kernel log clean."""
    for placeholder, value in placeholders.items():
        command = re.sub(rf"\b{placeholder}\b", value, command)
    logged = len(host.kernel_log())
    output = host.run(command)
    trouble = [line for line in host.kernel_log()[logged:] if KERNEL_TROUBLE.search(line)]
    holds(f"{host.name}: {command}", not trouble, trouble)
    return output


def doctor(cluster: Cluster, host: Host, name: str, config: str = "") -> list[str]:
    """The commands in the advice of one check."""
    path = cluster.scratch / "doctor.toml"
    path.write_text(f"[doctor]\n{config}\n")
    options = ["--config", str(path), "--check", name, "--wait", "1", "--timeout", "60"]
    report = lltop.run_json(cluster, "doctor", *options, "-l", "root", host.name)[0]
    return [command for it in report["findings"] for command in commands(it["advice"])]


def apply_and_undo(cluster: Cluster, host: Host, name: str, everything: str) -> None:
    """The remedy ends the finding, and its undo restores every parameter of that name."""
    before = host.get(everything)
    remedy, undo = doctor(cluster, host, name)[:2]
    paste(host, remedy)
    wait_for("the finding to end", lambda: remedy not in doctor(cluster, host, name), 60)
    paste(host, undo)
    equal("after the undo", host.get(everything).split(), before.split())


@check
def remedies_for_parameters(cluster: Cluster) -> None:
    """The remedies of doctor for tunables, job statistics and HSM work, and so does their undo."""
    client, server, fs = cluster.clients[0], cluster.oss[0], cluster.fs
    for osts in ("OST*", "OST0001-*"):
        usual = client.get(f"osc.{fs}-OST0000-*.max_dirty_mb")
        cluster.set(client, f"osc.{fs}-{osts}.max_dirty_mb", "1")
        apply_and_undo(cluster, client, "tunables", "osc.*.max_dirty_mb")
        client.set(f"osc.{fs}-*.max_dirty_mb", usual)
    cluster.set(server, f"obdfilter.{fs}-*.job_cleanup_interval", "0")
    apply_and_undo(cluster, server, "jobstats", "*.*.job_cleanup_interval")

    control = f"mdt.{cluster.mdt}.hsm_control"
    cluster.undo(lambda: cluster.mds.set(control, "shutdown"))
    cluster.mds.set(control, "enabled")
    wait_for("the coordinator", lambda: cluster.mds.get(control) == "enabled")
    cluster.mds.set(control, "disabled")
    apply_and_undo(cluster, cluster.mds, "hsm", control)


@check
def remedy_for_read_ahead(cluster: Cluster) -> None:
    """The remedy for a read-ahead limit above its cap works."""
    client, prefix = cluster.clients[0], f"llite.{cluster.fs}-*.max_read_ahead"
    cluster.set(client, f"{prefix}_whole_mb", "1")
    cluster.set(client, f"{prefix}_per_file_mb", "16")
    cluster.set(client, f"{prefix}_mb", "8")
    (remedy,) = doctor(cluster, client, "tunables")
    paste(client, remedy)
    equal("commands left", doctor(cluster, client, "tunables"), [])


@check
def remedy_for_a_changelog_reader(cluster: Cluster) -> None:
    """The command removes the reader that is behind, and no other."""
    lctl, users = f"lctl --device {cluster.mdt}", f"mdd.{cluster.mdt}.changelog_users"
    behind = cluster.mds.run(f"{lctl} changelog_register -n")
    cluster.undo(partial(cluster.mds.attempt, f"{lctl} changelog_deregister {behind}"))
    Load(cluster, cluster.clients[0], 501, "chmod", f"{cluster.directory}/a", calls=50).wait()
    current = cluster.mds.run(f"{lctl} changelog_register -n")
    cluster.undo(partial(cluster.mds.run, f"{lctl} changelog_deregister {current}"))
    (remedy,) = doctor(cluster, cluster.mds, "changelog", "changelog_records = 40")
    paste(cluster.mds, remedy)
    equal("readers", re.findall(r"^cl\d+", cluster.mds.get(users), re.MULTILINE), [current])


def stripe_advice(cluster: Cluster, kind: str, *arguments: str) -> lltop.Json:
    """Runs `lltop stripe` on a client, where it must be to see the file."""
    result = cluster.clients[0].attempt(
        f"{cluster.lltop_on_client()} stripe --format json " + " ".join(arguments)
    )
    found = [it for it in json.loads(result.stdout or "{}").get("advice", []) if it["kind"] == kind]
    holds(f"stripe advises on {kind}", found, result.stdout + result.stderr)
    advice: lltop.Json = found[0]
    return advice


def random_file(cluster: Cluster, name: str, layout: str, size: int) -> tuple[str, str]:
    """A new file and its checksum."""
    path, client = f"{cluster.directory}/{name}", cluster.clients[0]
    client.run(f"lfs {layout} {path} && head -c {size} /dev/urandom >{path} && sync {path}")
    return path, checksum(cluster, path)


def checksum(cluster: Cluster, path: str) -> str:
    return cluster.clients[1].run(f"md5sum <{path}")


def osts_of(cluster: Cluster, path: str) -> list[int]:
    layout = cluster.clients[0].run(f"lfs getstripe -y {path}")
    return [int(index) for index in re.findall(r"l_ost_idx:\s+(\d+)", layout)]


@check
def remedies_for_layouts(cluster: Cluster) -> None:
    """The commands of `lltop stripe` give the layout that they promise, and keep the data."""
    client = cluster.clients[0]
    path, before = random_file(cluster, "small", "setstripe -c 4", 4096)
    paste(client, stripe_advice(cluster, "small_file_wide", path)["command"])
    equal("stripes", len(osts_of(cluster, path)), 1)
    equal("checksum", checksum(cluster, path), before)

    crossing = ("transfer_crosses_stripes", "--transfer-size", "768K")
    for name, layout in (("plain", "setstripe -c 2 -S 1M"), ("over", "setstripe -C 6 -S 1M")):
        path, before = random_file(cluster, name, layout, 7 * MIB)
        paste(client, stripe_advice(cluster, *crossing, path)["command"])
        equal("stripe size", int(client.run(f"lfs getstripe -S {path}")), 3 * MIB // 2)
        equal("checksum", checksum(cluster, path), before)

    planned = stripe_advice(cluster, *crossing, "-c 2 -S 1M --size 1G --osts 4")["command"]
    paste(client, planned, FILE=f"{cluster.directory}/planned")


@check
def remedies_for_a_full_ost(cluster: Cluster) -> None:
    """Files leave a full OST with their data, and a file in use is left alone and not blocked."""
    client, ost = cluster.clients[0], cluster.oss[0].targets()[1]
    index = int(ost[-4:], 16)
    free_kib = int(cluster.oss[0].get(f"obdfilter.{ost}.kbytesavail"))
    if not 1.2 * MIB < free_kib < 20 * MIB:
        raise Skipped("needs an OST with 1.2 to 20 GiB free, to fill it")
    on_it = f"setstripe -c 1 -i {index}"
    idle, before = random_file(cluster, "idle", on_it, 2 * MIB)
    other, other_before = random_file(cluster, "other", on_it, 2 * MIB)
    mirrored, mirrored_before = random_file(cluster, "mirrored", on_it, 2 * MIB)
    client.run(f"lfs mirror extend -N -c 1 -i 0 {mirrored}")
    busy, large = cluster.path_on(ost, "busy"), cluster.path_on(ost, "large")
    client.run(f"fallocate -l {free_kib * 93 // 100}K {large}")

    advice = wait_for("the OST to be full", partial(doctor, cluster, client, "ost-fill"))
    find, migrate = advice
    equal("large files", paste(client, find, MOUNT=cluster.directory).split(), [large])

    def has_left() -> bool:
        paste(client, migrate, FILE=idle)
        return index not in osts_of(cluster, idle)

    # The MDS chooses at random, by free space that it reads every few seconds.
    wait_for("the file to leave the OST", has_left, 30)
    equal("checksum", checksum(cluster, idle), before)

    writer = Load(cluster, cluster.clients[1], 502, "append", busy, size=1000, rate=10)
    refusal = client.attempt(migrate.replace("FILE", busy))
    totals = writer.stop()
    holds("a file in use is refused", refusal.returncode != 0, refusal.stdout)
    equal("its bytes", int(client.run(f"stat -c %s {busy}")), totals["bytes"])

    paste(client, stripe_advice(cluster, "full_ost", other)["command"])
    holds("the file has left the OST", index not in osts_of(cluster, other))
    equal("checksum", checksum(cluster, other), other_before)

    extend = stripe_advice(cluster, "full_ost", mirrored)
    for command in [extend["command"], *commands(extend["message"])]:
        paste(client, command, FILE=mirrored, ID="1")
    holds("the mirror has left the OST", index not in osts_of(cluster, mirrored))
    equal("checksum", checksum(cluster, mirrored), mirrored_before)


def host_for(cluster: Cluster, command: str) -> Optional[Host]:
    """Where a finding's command runs. None for lltop's own flags."""
    if command.startswith(("lfs ", "ps ")):
        return cluster.clients[0]
    if command.startswith("lctl "):
        return cluster.mds if "mds.MDS" in command else cluster.oss[0]
    holds(f"`{command}` is for lltop itself", command.startswith(("--", "lltop")))
    return None


@check
def commands_of_findings(cluster: Cluster) -> None:
    """The commands of each kind of finding run. The demo supplies loads that a lab cannot reach."""
    ost, ran = cluster.oss[0].targets()[0], set()
    for scenario in (
        "metadata-storm",
        "bandwidth-hog",
        "small-io",
        "lock-fight",
        "hot-target",
        "slow-target",
        "queueing",
        "target-full",
    ):
        frames = lltop.run_json(cluster, "demo", "--numeric", "-c5", "-i1", "--scenario", scenario)
        holds(f"{scenario} has a finding", frames[-1]["findings"])
        for finding in frames[-1]["findings"]:
            for command in commands(finding["advice"]):
                command = re.sub(r"demo-OST\w{4}", ost, command)
                command = re.sub(r"(-fu|--uid) \d+", r"\1 0", command)
                if command not in ran and (host := host_for(cluster, command)):
                    paste(host, command, DIR=cluster.directory)
                ran.add(command)
    holds("no throttle is printed", not any("nrs_" in command for command in ran))


@check
def commands_in_notices(cluster: Cluster) -> None:
    """The fixed commands in notices and in doctor's advice run."""
    client = cluster.clients[0]
    instance = client.run(f"lfs getname {cluster.mount}").split()[0]
    for command in (
        f"lctl set_param llite.{instance}.extents_stats=1",
        f"lctl set_param llite.{instance}.extents_stats=0",
        "lctl get_param 'mdc.*.stats'",
        "lctl get_param 'osc.*.ost_conn_uuid'",
        "lctl get_param jobid_var",
        f"lfs df -h {cluster.directory}",
        "lnetctl peer show -v 3",
        "lnetctl udsp show",
    ):
        paste(client, command)
    cluster.undo(partial(cluster.mds.run, "lctl set_param -P -d jobid_var"))
    for value in ("procname_uid", "disable"):
        paste(cluster.mds, f"lctl set_param -P jobid_var={value}")
        wait_for(f"the client to have {value}", partial(has_jobid_var, client, value))


def has_jobid_var(client: Host, value: str) -> bool:
    return client.get("jobid_var") == value
