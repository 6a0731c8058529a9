"""lltop leaves the user's own files alone."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from suite import lltop
from suite.cluster import Cluster
from suite.expect import equal, holds
from suite.register import check


@check
def new_host_keys(cluster: Cluster) -> None:
    """A new host key goes into lltop's own file, and lltop says so once."""
    home = Path(tempfile.mkdtemp(dir=cluster.scratch))
    users_file, config = home / "known_hosts", home / "config"
    users_file.touch()
    config.write_text(
        f"UserKnownHostsFile {users_file}\nGlobalKnownHostsFile /dev/null\n"
        "StrictHostKeyChecking ask\nInclude ~/.ssh/config /etc/ssh/ssh_config\n"
    )
    # ssh takes its configuration from the account's home, whatever $HOME says.
    (home / "ssh").write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {config} "$@"\n')
    (home / "ssh").chmod(0o755)
    environment = lltop.environment(cluster)
    environment.update(PATH=f"{home}:{os.environ['PATH']}", XDG_STATE_HOME=str(home))
    command = [cluster.options.lltop, "-c", "1", *lltop.live_arguments(cluster.servers)]
    own_file = home / "lltop" / "known_hosts"
    for label, notices in (("first", 1), ("second", 0)):
        result = subprocess.run(
            command, env=environment, capture_output=True, text=True, check=True
        )
        equal(f"notices in the {label} run", result.stderr.count(str(own_file)), notices)
    equal("bytes in the user's known_hosts", users_file.stat().st_size, 0)
    holds("lltop's file has every server", len(own_file.read_text().splitlines()) >= 3)
