"""Writes specs with a [kernel], and reads their trials."""

import json
from pathlib import Path

from specs import results

LENGTH = 256
OUTPUT = {"name": "y", "dtype": "fp32", "size": LENGTH, "role": "output"}
INPUT = {"name": "x", "dtype": "fp32", "size": LENGTH}


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value)


def source(body, signature="global float* y, global float* x"):
    return f"kernel void run({signature}) {{\n  const int i = get_global_id(0);\n  {body}\n}}\n"


def write_kernel_spec(text, parameters, kernel=None, **keys):
    """The default is each parameter's first value. A key that is None is left out."""
    table = {"file": "k.cl", "name": "run", "global": [LENGTH], "local": [16]}
    table |= {"arguments": [OUTPUT, INPUT]} | (kernel or {})
    spec = {
        "parameters": parameters,
        "default": {name: values[0] for name, values in parameters.items()},
        "measure": {"finals": 2},
        "kernel": {key: value for key, value in table.items() if value is not None},
    } | keys
    lines = [f"{key} = {toml(value)}\n" for key, value in spec.items() if value is not None]
    Path("spec.toml").write_text("".join(lines))
    Path("k.cl").write_text(text)


def verdicts(parameter):
    return {row[parameter]: f"{row['Outcome']}: {row['Detail']}" for row in results()}


def milliseconds(row):
    (time,) = (float(cell) for title, cell in row.items() if title.endswith("(ms)"))
    return time
