"""Reads captures and vendors' traces into Polars, pandas, pyarrow and DuckDB.

trace = accelkit.load("run.accelkit")
work = polars.DataFrame(trace.table("work"))

It also lets a program stay alive between the trials of `accelkit tune`.

for trial in accelkit.trials():
    trial.measure(build(**trial.parameters))
"""

from typing import TYPE_CHECKING

from accelkit._errors import Error, TraceWarning, UsageError
from accelkit._library import version as _version
from accelkit._operands import RETURNED
from accelkit._traces import Table, Trace, load
from accelkit._trials import Trial, trials

__all__ = [
    "RETURNED",
    "Error",
    "Table",
    "Trace",
    "TraceWarning",
    "Trial",
    "UsageError",
    "load",
    "trials",
]


__version__: str

if not TYPE_CHECKING:  # A type checker would take this to mean that every name exists.

    def __getattr__(name):
        # The version is the library's, and importing the package does not load that.
        if name == "__version__":
            return _version()
        raise AttributeError(f"module 'accelkit' has no attribute {name!r}")
