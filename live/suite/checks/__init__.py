"""The checks run in this order. Those that restart servers come last."""

# isort: skip_file
from suite.checks import counts, timing, latency, locks, layouts, advice, exposure  # noqa: F401
from suite.checks import files, job, usage, faults, doctor, why  # noqa: F401
