"""The test cluster, and the changes to it that a check must undo."""

import argparse
import shlex
import shutil
import subprocess
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Callable

from suite.expect import Failed, Skipped, wait_for
from suite.host import REMOTE_DIRECTORY, Host

MIB = 1 << 20


class Cluster:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.scratch = scratch
        self.mds = Host(options.mds, scratch)
        self.oss = [Host(name, scratch) for name in options.oss]
        self.clients = [Host(name, scratch) for name in options.clients]
        self.servers = [self.mds, *self.oss]
        self.hosts = [*self.servers, *self.clients]
        self.mount: str = options.mount
        self.uids: list[int] = options.uids
        self.directory = f"{self.mount}/lltop-live"
        self.cleanup = ExitStack()
        self.fs = self.clients[0].run(f"lfs getname -n {shlex.quote(self.mount)}")
        self.mdt = f"{self.fs}-MDT0000"
        self.version = self.mds.get("version")
        # There, an export's ldlm_stats is a copy of its stats.
        self.counts_locks = self.version != "2.17.0"

    def undo(self, action: Callable[[], object]) -> None:
        """Runs `action` when the current check ends, before those registered earlier."""
        self.cleanup.callback(action)

    def set(self, host: Host, parameter: str, value: str) -> None:
        """Sets a parameter until the current check ends."""
        before = host.get(parameter).splitlines()[0]
        self.undo(lambda: host.set(parameter, before))
        host.set(parameter, value)

    def prepare(self) -> None:
        """Gives a check an empty directory, and job ids of the form JOB:UID:HOST."""
        for host in self.hosts:
            host.install_files()
            self.undo(partial(host.run, f"rm -r {REMOTE_DIRECTORY}"))
        for client in self.clients:
            self.set(client, "jobid_var", "SLURM_JOB_ID")
            self.set(client, "jobid_name", "%j:%u:%H")
        directory = shlex.quote(self.directory)
        self.clients[0].run(f"mkdir -m 777 {directory}")
        self.undo(lambda: self.clients[0].run(f"rm -r {directory}"))

    def path_on(self, ost: str, name: str, directory: bool = False) -> str:
        """Makes a file, or a directory of files, with one stripe on `ost`."""
        path = f"{self.directory}/{name}"
        quoted, index = shlex.quote(path), int(ost[-4:], 16)
        make = f"mkdir {quoted} && " if directory else ""
        make += f"lfs setstripe -c 1 -i {index} {quoted} && chmod 777 {quoted}"
        if self.clients[0].run(f"{make} && lfs getstripe -d -i {quoted}") != str(index):
            raise Failed(f"the MDS did not put {path} on {ost}")
        return path

    def lltop_on_client(self) -> str:
        """Copies the binary under test to the first client, and returns its path there."""
        client, path = self.clients[0], f"{REMOTE_DIRECTORY}/lltop"
        if client.attempt(f"test -x {path}").returncode != 0:
            with open(shutil.which(self.options.lltop) or self.options.lltop, "rb") as binary:
                command = f"install -m 755 /dev/stdin {path}"
                subprocess.run([*client.ssh, command], stdin=binary, check=True)
        return path

    def hook(self, flag: str) -> Callable[..., object]:
        """The site's command for a fault that ssh cannot cause."""
        command = getattr(self.options, flag.replace("-", "_"))
        if not command:
            raise Skipped(f"needs --{flag}")
        return lambda *arguments: subprocess.run([*shlex.split(command), *arguments], check=True)

    def device_of(self, server: Host, target: str) -> tuple[str, str]:
        """The block device and the mount point of a target."""
        device = server.get(f"osd-*.{target}.mntdev")
        return device, server.run(f"findmnt -n -o TARGET -S {shlex.quote(device)}")

    def mount_target(self, server: Host, device: str, mount_point: str) -> None:
        # Where /etc/mtab is a plain file, `umount` leaves an entry that makes the mount fail.
        server.run(f"test -L /etc/mtab || sed -i '\\| {mount_point} |d' /etc/mtab || true")
        server.run(f"mkdir -p {mount_point} && mount -t lustre {device} {mount_point}")

    def wait_for_recovery(self, server: Host, target: str) -> None:
        def recovered() -> bool:
            status = server.get(f"*.{target}.recovery_status")
            return "status: COMPLETE" in status or "status: INACTIVE" in status

        wait_for(f"the recovery of {target}", recovered, 600)
