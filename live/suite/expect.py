"""Comparisons that print what they measured."""

import time
from typing import Callable, Optional, TypeVar

T = TypeVar("T")


class Failed(Exception):
    """lltop disagrees with the truth, or a step of the check did not work."""


class Skipped(Exception):
    """The cluster or the command line lacks something that the check needs."""


def holds(what: str, condition: object, detail: object = "") -> None:
    if not condition:
        raise Failed(f"not true: {what}. {detail}")
    print(f"    {what}", flush=True)


def equal(what: str, shown: object, true: object) -> None:
    if shown != true:
        raise Failed(f"{what}: got {shown}, expected {true}")
    print(f"    {what}: {shown}", flush=True)


def between(what: str, shown: Optional[float], low: float, high: float) -> None:
    if shown is None or not low <= shown <= high:
        raise Failed(f"{what}: got {shown}, expected {low:.1f} to {high:.1f}")
    print(f"    {what}: {shown:.1f} (expected {low:.1f} to {high:.1f})", flush=True)


def near(what: str, shown: Optional[float], true: float, tolerance: float) -> None:
    between(what, shown, true * (1 - tolerance), true * (1 + tolerance))


def wait_for(what: str, probe: Callable[[], Optional[T]], seconds: float = 120) -> T:
    """Returns the first true result of `probe`."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if result := probe():
            return result
        time.sleep(0.25)
    raise Failed(f"waited {seconds:.0f} s for {what}")
