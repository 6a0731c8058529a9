"""Runs the lltop under test, and reads its JSON."""

import json
import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Callable, Optional

from suite.cluster import Cluster
from suite.expect import Failed, wait_for
from suite.host import REMOTE_DIRECTORY, Host

Json = dict[str, Any]
INTERVAL_S = 3


def environment(cluster: Cluster) -> dict[str, str]:
    """Keeps lltop away from the user's own configuration and state."""
    config = cluster.scratch / "empty.toml"
    config.touch()
    return {**os.environ, "LLTOP_CONFIG": str(config), "XDG_STATE_HOME": str(cluster.scratch)}


def run(cluster: Cluster, *arguments: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(
        [cluster.options.lltop, *arguments],
        env=environment(cluster),
        capture_output=True,
        text=True,
        timeout=300,
    )


def run_json(cluster: Cluster, *arguments: str) -> list[Json]:
    result = run(cluster, arguments[0], "--format", "json", *arguments[1:])
    if not result.stdout:
        raise Failed(f"lltop {' '.join(arguments)} printed nothing: {result.stderr}")
    return [json.loads(line) for line in result.stdout.splitlines()]


def live_arguments(hosts: list[Host], interval: int = INTERVAL_S) -> list[str]:
    options = ["--numeric", "-l", "root", "-i", str(interval), "--timeout", "30"]
    return [*options, "--", *(host.name for host in hosts)]


def start(cluster: Cluster, *arguments: str) -> "subprocess.Popen[bytes]":
    """Starts lltop, to run until the current check ends."""
    process = subprocess.Popen(
        [cluster.options.lltop, *arguments], env=environment(cluster), stdout=subprocess.PIPE
    )
    cluster.undo(process.wait)
    cluster.undo(process.terminate)
    return process


class Watch:
    """A live view that has printed its first complete frame."""

    def __init__(
        self,
        cluster: Cluster,
        *options: str,
        hosts: Optional[list[Host]] = None,
        interval: int = INTERVAL_S,
    ) -> None:
        self.interval = interval
        self.frames: list[Json] = []
        view = ["--format", "json", "-n", "0", "-t", "0", *options]
        self.process = start(cluster, *view, *live_arguments(hosts or cluster.servers, interval))
        threading.Thread(target=self.read_frames, daemon=True).start()
        self.until("a complete frame", lambda frame: frame["complete"])
        self.take(1)

    def read_frames(self) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            self.frames.append(json.loads(line))

    def take(self, count: int) -> list[Json]:
        """Waits for the next `count` frames."""
        first = len(self.frames)
        wait_for("frames", lambda: len(self.frames) >= first + count, 60 + count * self.interval)
        return self.frames[first : first + count]

    def until(self, what: str, condition: Callable[[Json], object], seconds: float = 90) -> Json:
        first = len(self.frames)
        try:
            return wait_for(
                what, lambda: next(filter(condition, self.frames[first:]), None), seconds
            )
        except Failed as error:
            raise Failed(f"{error}. The last frame: {json.dumps(self.frames[-1:])}") from None

    def finding(self, kind: str) -> Json:
        """Waits for a finding of this kind."""
        return findings([self.until(kind, lambda frame: findings([frame], kind))], kind)[0]

    def settle(self) -> list[Json]:
        """Waits until all that has happened so far has been read, and returns every frame."""
        for _ in range(3):
            self.until("a complete frame", lambda frame: frame["complete"])
        return list(self.frames)


def findings(frames: list[Json], kind: Optional[str] = None) -> list[Json]:
    every = (finding for frame in frames for finding in frame["findings"])
    return [finding for finding in every if kind in (None, finding["kind"])]


def rows(frames: list[Json], **key: Optional[str]) -> list[Json]:
    every = (row for frame in frames for row in frame["rows"])
    return [row for row in every if key.items() <= row["key"].items()]


def total(frames: list[Json], figure: str, **key: Optional[str]) -> int:
    """The sum of `delta` for a figure such as write_bytes, or for an operation."""
    deltas = (row["delta"] for row in rows(frames, **key))
    return sum(delta.get(figure) or delta["ops"].get(figure, 0) for delta in deltas)


def rates(frames: list[Json], operation: str, **key: Optional[str]) -> list[float]:
    """The rate of an operation in each frame. It is 0 where the frame has no such row."""
    return [
        sum(row["ops"].get(operation, {}).get("per_s", 0) for row in rows([frame], **key))
        for frame in frames
    ]


class FaultyShell:
    """A --remote-shell whose connections can be cut, and which uses remote/lctl."""

    def __init__(self, cluster: Cluster) -> None:
        self.directory = Path(tempfile.mkdtemp(dir=cluster.scratch))
        script = self.directory / "shell"
        script.write_text(
            f"""#!/bin/sh
[ ! -e {self.directory}/cut ] || exit 255
echo $$ >>{self.directory}/pids
exec ssh -T -l root -oBatchMode=yes "$1" "PATH={REMOTE_DIRECTORY}:\\$PATH; $2"
"""
        )
        script.chmod(0o755)
        self.options = ["--remote-shell", str(script)]

    @staticmethod
    @contextmanager
    def slow_jobs(server: Host, seconds: float) -> Iterator[None]:
        """Delays each read of job_stats on `server`."""
        server.run(f"echo {seconds} >{REMOTE_DIRECTORY}/slow-jobs")
        try:
            yield
        finally:
            server.run(f"rm {REMOTE_DIRECTORY}/slow-jobs")

    def cut(self) -> None:
        (self.directory / "cut").touch()
        for pid in (self.directory / "pids").read_text().split():
            if Path("/proc", pid).exists():
                os.kill(int(pid), signal.SIGKILL)

    def restore(self) -> None:
        (self.directory / "pids").unlink()
        (self.directory / "cut").unlink()
