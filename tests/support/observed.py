"""Reads the capture that `record` made."""

from harness import accelkit, table

COUNTS = ["Loads", "Stores", "Atomics", "Bytes (B)"]


def sums(columns=COUNTS):
    """By kernel and allocation."""
    rows = table("mem_access_sum", ["Kernel", "Allocation", *columns], "cap")
    return {row[:2]: row[2:] for row in rows}


def accesses_by_launch():
    return [accesses for (accesses,) in table("app_analysis", ["Accesses"], "cap")]


def warnings(report="mem_access_sum"):
    return " ".join(accelkit("report", "-r", report, "cap").stderr.split())


def rules():
    return [rule for (rule,) in table("findings", ["Rule"], "cap")]
