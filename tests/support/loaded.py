"""Loads the files that a tuning writes for programs, as programs would."""

import json
import runpy
from pathlib import Path
from types import SimpleNamespace

from harness import run

STRICT = ["-pedantic-errors", "-Wall", "-Wextra", "-Werror"]


def best_json():
    return json.loads(Path("spec.tune/best.json").read_text(encoding="utf-8"))


def best_py():
    return SimpleNamespace(**runpy.run_path("spec.tune/best.py"))


def printed_by_c(body, above=""):
    """Runs the statements after best.h, as C99 and as C++, which must print the same."""
    Path("main.c").write_text(
        f'#include <stdio.h>\n{above}\n#include "best.h"\n#include "best.h"\n'
        f"int main(void) {{\n{body}\nreturn 0;\n}}\n"
    )
    printed = []
    for compiler in (["cc", "-std=c99"], ["c++", "-std=c++20", "-x", "c++"]):
        run(*compiler, *STRICT, "-I", "spec.tune", "main.c", "-o", "main")
        printed.append(run("./main").stdout)
    assert printed[0] == printed[1]
    return printed[0]
