"""Writes tuning specs whose program is a line of shell, and reads the results."""

import csv
import json
import sys
import textwrap
from pathlib import Path

from harness import accelkit

TWO_RANKS = {
    "local": {"ranks": 2},
    "Open MPI": {
        "launcher": ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
    },
    "MPICH": {"launcher": ["mpirun.mpich", "-n", "2"]},
}

QUICK = {"pattern": r"ms=(\S+)", "warmup": 0, "repeats": 1, "finals": 2}


def lines_of(table):
    return [f"{key} = {json.dumps(value)}" for key, value in table.items()]


def write_spec(script, parameters, measure=QUICK, **keys):
    """The script gets each parameter as a variable, and $dir and $rank."""
    env = {name: f"{{{name}}}" for name in [*parameters, "dir", "rank"]} | keys.pop("env", {})
    write_keys({"command": ["sh", "-c", script], "env": env} | keys, parameters, measure)


def write_keys(keys, parameters, measure):
    keys = keys | {"parameters": parameters, "measure": measure}
    tables = {key: keys.pop(key) for key in list(keys) if isinstance(keys[key], dict)}
    seeds = keys.pop("seeds", [])
    lines = lines_of(keys)
    for heading, table in [*tables.items(), *(("[seeds]", seed) for seed in seeds)]:
        lines += [f"[{heading}]", *lines_of(table)]
    Path("spec.toml").write_text("\n".join(lines) + "\n")


def write_persistent(body, parameters, setup="", measure=(), python=sys.executable, **keys):
    """The body runs for each trial, with its parameters as variables. Each start is logged."""
    lines = [
        "import os, time, accelkit",
        "def log(*words): open('log', 'a').write(' '.join(map(str, words)) + '\\n')",
        "log('start')",
        textwrap.dedent(setup),
        "for trial in accelkit.trials():",
        "    globals().update(trial.parameters)",
        textwrap.indent(textwrap.dedent(body), "    "),
    ]
    Path("program.py").write_text("\n".join(lines) + "\n")
    keys = {"command": [python, "program.py"], "persistent": True} | keys
    write_keys(keys, parameters, {"finals": 2} | dict(measure))


def details(parameter="x"):
    return {row[parameter]: row["Detail"] for row in results()}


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
