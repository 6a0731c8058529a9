"""A running workload on a client, and its own account of what it did."""

import json
import shlex
import subprocess
import threading

from suite.cluster import Cluster
from suite.expect import Failed, wait_for
from suite.host import REMOTE_DIRECTORY, Host


class Load:
    def __init__(
        self,
        cluster: Cluster,
        client: Host,
        job: int,
        kind: str,
        path: str,
        user: int = 0,
        **options: float,
    ) -> None:
        """Starts remote/workload.py as the `user`th of --uids. `options` are its flags."""
        self.job = str(job)
        self.uid = str(cluster.uids[user])
        self.reports: list[dict[str, float]] = []
        command = ["env", f"SLURM_JOB_ID={job}", "python3", f"{REMOTE_DIRECTORY}/workload.py"]
        command += [kind, path, f"--uid={self.uid}"]
        command += [f"--{flag}={value}" for flag, value in options.items()]
        self.process = subprocess.Popen(
            [*client.ssh, shlex.join(command)], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.reader = threading.Thread(target=self.read_reports, daemon=True)
        self.reader.start()
        cluster.undo(self.stop)
        wait_for(f"job {job} to start", lambda: self.reports or not self.reader.is_alive())

    def read_reports(self) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            self.reports.append(json.loads(line))

    def wait(self) -> dict[str, float]:
        """Waits for the end, and returns the totals."""
        status = self.process.wait(600)
        self.reader.join()
        if status != 0 or self.reports[-1]["errors"]:
            raise Failed(f"job {self.job} failed: status {status}, {self.reports[-1:]}")
        return self.reports[-1]

    def stop(self) -> dict[str, float]:
        assert self.process.stdin
        self.process.stdin.close()
        return self.wait()
