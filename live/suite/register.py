"""The register of checks."""

from typing import Callable

from suite.cluster import Cluster

Check = Callable[[Cluster], None]
CHECKS: dict[str, Check] = {}


def check(function: Check) -> Check:
    CHECKS[function.__name__.replace("_", "-")] = function
    return function
