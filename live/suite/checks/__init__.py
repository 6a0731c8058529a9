"""The checks run in this order. Those that restart servers come last."""

# isort: skip_file
from suite.checks import counts, timing, latency, locks, advice, exposure, faults, why  # noqa: F401
