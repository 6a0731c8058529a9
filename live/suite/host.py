"""Commands on one node of the cluster, as root."""

import shlex
import subprocess
from pathlib import Path

from suite.expect import Failed

REMOTE_DIRECTORY = "/tmp/lltop-live"
REMOTE_FILES = Path(__file__).parent.parent / "remote"


class Host:
    def __init__(self, name: str, sockets: Path) -> None:
        self.name = name
        settings = [
            "BatchMode=yes",
            "ConnectTimeout=20",
            "ServerAliveInterval=20",
            "ControlMaster=auto",
            f"ControlPath={sockets}/%h",
            "ControlPersist=300",
        ]
        self.ssh = ["ssh", "-l", "root", *(f"-o{setting}" for setting in settings), name]

    def attempt(self, command: str, stdin: str = "") -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            [*self.ssh, command], input=stdin, capture_output=True, text=True, timeout=600
        )

    def run(self, command: str, stdin: str = "") -> str:
        result = self.attempt(command, stdin)
        if result.returncode != 0:
            raise Failed(f"{self.name}: `{command}` exited {result.returncode}: {result.stderr}")
        return result.stdout.strip()

    def get(self, parameter: str) -> str:
        return self.run(f"lctl get_param -n {shlex.quote(parameter)}")

    def set(self, parameter: str, value: str) -> None:
        self.run("lctl set_param " + shlex.quote(f"{parameter}={value}"))

    def targets(self) -> list[str]:
        """The names of the MDTs and OSTs that are mounted here."""
        devices = (line.split() for line in self.run("lctl dl").splitlines())
        return sorted(device[3] for device in devices if device[2] in ("mdt", "obdfilter"))

    def nid(self) -> str:
        return self.run("lctl list_nids").split()[0]

    def kernel_log(self) -> list[str]:
        return self.run("dmesg").splitlines()

    def install_files(self) -> None:
        for name in ("workload.py", "lctl"):
            self.run(
                f"install -D -m 755 /dev/stdin {REMOTE_DIRECTORY}/{name}",
                (REMOTE_FILES / name).read_text(),
            )

    def disconnect(self) -> None:
        subprocess.run([*self.ssh[:-1], "-O", "exit", self.name], capture_output=True)
