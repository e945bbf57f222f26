#!/usr/bin/env python3
"""Times every report on each trace, beside another build, and prints Markdown tables."""

import argparse
import csv
from pathlib import Path

from measure import ACCELKIT, Command, print_header, print_row, run
from reports import interleaved


def report_names(program: Path) -> list[str]:
    listed = run([program, "report", "--list", "-f", "csv"]).output
    return [row["Short name"] for row in csv.DictReader(listed.splitlines())]


def quietly(program: Path, report: str, trace: Path) -> Command:
    """A listing may have millions of rows, which would take Python longer to read than to make."""
    line = '"$0" report -q -f csv -r "$1" "$2" >/dev/null 2>&1'
    return ["sh", "-c", line, program, report, trace]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the build to compare with")
    parser.add_argument("traces", type=Path, nargs="+")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--reports", nargs="*", help="the default is all that both builds have")
    options = parser.parse_args()
    theirs = set(report_names(options.other))
    reports = options.reports or [name for name in report_names(ACCELKIT) if name in theirs]
    for trace in options.traces:
        print_header(trace.name, "Time", "Against the other", "Memory", "The other's")
        for report in reports:
            commands = [quietly(program, report, trace) for program in (ACCELKIT, options.other)]
            own, other = interleaved(commands, options.rounds)
            print_row(
                f"`{report}`",
                f"{own.seconds:.3f} s",
                f"{own.seconds / other.seconds:.2f}x",
                f"{own.peak_mb:.0f} MB",
                f"{other.peak_mb:.0f} MB",
            )


if __name__ == "__main__":
    main()
