"""Writes tuning specs whose program is a line of shell, and reads the results."""

import csv
import json
from pathlib import Path

from harness import accelkit

QUICK = {"pattern": r"ms=(\S+)", "warmup": 0, "repeats": 1, "finals": 2}


def lines_of(table):
    return [f"{key} = {json.dumps(value)}" for key, value in table.items()]


def write_spec(script, parameters, measure=QUICK, **keys):
    """The script gets each parameter as a variable, and $dir and $rank."""
    env = {name: f"{{{name}}}" for name in [*parameters, "dir", "rank"]} | keys.pop("env", {})
    tables = {"env": env, "parameters": parameters, "measure": measure}
    tables |= {key: keys.pop(key) for key in ("default", "derived", "verify") if key in keys}
    lines = lines_of({"command": ["sh", "-c", script]} | keys)
    for name, table in tables.items():
        lines += [f"[{name}]", *lines_of(table)]
    Path("spec.toml").write_text("\n".join(lines) + "\n")


def tune(*options, **more):
    return accelkit("tune", "spec.toml", *options, **more)


def results(name="result"):
    with open(f"spec.tune/{name}.csv", newline="") as file:
        return list(csv.DictReader(file))


def outcomes(parameter="x"):
    return {row[parameter]: row["Outcome"] for row in results()}


def winner():
    (row,) = results("best_result")
    return row


def journal():
    lines = Path("spec.tune/journal.jsonl").read_text().split("\n")[1:-1]
    return [json.loads(line) for line in lines]


def logged():
    return Path("log").read_text().split("\n")[:-1]
