"""A resumed tuning notices what has changed since its trials ran, and nothing else."""

import json
import os
import sys
import zlib
from pathlib import Path

import pytest

from harness import ACCELKIT, run
from specs import journal, logged, tune, winner, write_spec

SCRIPT = "echo ms=$x\n"
PYTHON = "import os\nprint('ms=' + os.environ['x'])\n"
COPIED = ["sh", "{build_dir}/k"]


def write_files(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
        if text.startswith("#!"):
            Path(name).chmod(0o755)


def edit(name):
    Path(name).write_text(Path(name).read_text() + "# edited\n")


# The first file of each is the one that is edited.
LAYOUTS = {
    **{
        ending: ({f"k.{ending}": SCRIPT}, {"build": ["cp", f"k.{ending}", "{build_dir}/k"]})
        for ending in ("cxx", "cuh", "F", "unheard-of")
    },
    "an option's value": (
        {"k.cl": SCRIPT},
        {"command": ["sh", "-c", 'sh "${0#--kernel=}"', "--kernel=k.cl"]},
    ),
    "a placeholder": ({"k_1.sh": SCRIPT}, {"command": ["sh", "k_{x}.sh"]}),
    "a parameter that is a file": (
        {"a b": SCRIPT},
        {"command": ["sh", "{f}"], "parameters": {"x": [1], "f": ["a b"]}},
    ),
    "a line of shell": ({"app": f"#!/bin/sh\n{SCRIPT}"}, {"command": ["sh", "-c", "./app 1|cat"]}),
    "a script's script": (
        {"sub/inner.sh": SCRIPT, "run.sh": "cd sub && sh inner.sh"},
        {"command": ["sh", "run.sh"]},
    ),
    "data": ({"weights.bin": "1"}, {"command": ["sh", "-c", SCRIPT, "--load=weights.bin"]}),
    "a module": ({"mod.py": PYTHON}, {"command": [sys.executable, "-m", "mod"]}),
    "a package's import": (
        {"src/pkg/ops/gemm.py": PYTHON, "src/pkg/__main__.py": "from .ops import gemm"},
        {"command": [sys.executable, "-m", "pkg"], "env": {"PYTHONPATH": "src"}},
    ),
    "make": (
        {"k.c": SCRIPT, "Makefile": "all:\n\tcp k.c $(OUT)/k\n"},
        {"build": ["make", "OUT={build_dir}"]},
    ),
    "a header": (
        {"include/k.h": "", "k.c": f'#include "k.h"\n{SCRIPT}'},
        {"build": ["sh", "-c", "cp k.c {build_dir}/k # -Iinclude"]},
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_edit_of_what_the_commands_use_is_noticed(layout):
    files, keys = LAYOUTS[layout]
    write_files(files | {"plot.py": "", "notes.txt": ""})
    keys = {"command": COPIED, "parameters": {"x": [1]}} | keys
    write_spec("", keys.pop("parameters"), **keys)
    tune()
    for unrelated in ("plot.py", "notes.txt", "spec.toml"):
        edit(unrelated)
    assert "0 trials ran now" in tune().stdout
    edited = next(iter(files))
    edit(edited)
    assert f"the file {edited} changed" in tune(status=1).stderr


def test_a_kernel_that_a_compiled_program_loads_is_watched():
    write_files({"k.cl": "", "app.c": 'int puts(const char*); int main() { puts("k.cl"); }'})
    run("cc", "-g", "app.c", "-o", "app")
    write_spec(f"./app; {SCRIPT}", {"x": [1]})
    tune()
    edit("app.c")
    tune()
    edit("k.cl")
    assert "the file k.cl changed" in tune(status=1).stderr


@pytest.mark.parametrize("target", ["{build_dir}/k", "./k"])
def test_what_the_build_produces_is_compared(target):
    # No word of the spec leads to the source.
    write_files({"hidden/source": f"#!/bin/sh\n{SCRIPT}"})
    build = ["sh", "-c", f"cp $(find . -name sour?e) {target}"]
    write_spec("", {"x": [1, 2]}, command=[target], build=build)
    tune()
    stored = journal()
    assert "0 trials ran now" in tune().stdout
    Path("hidden/source").write_text("#!/bin/sh\necho ms=$((10 - x))\n")
    for _ in range(2):
        assert "what the build produces changed" in tune(status=1).stderr
    assert journal() == stored
    tune("--restart")
    assert winner()["x"] == "2"


def test_a_build_that_is_never_the_same_twice_resumes():
    build = ["sh", "-c", "echo 'echo ms=1 #' $(date +%s%N) > {build_dir}/k"]
    write_spec("", {}, command=COPIED, build=build)
    tune()
    assert "0 trials ran now" in tune().stdout


def test_files_that_the_trials_write_are_no_changes():
    write_files({"log": "", "gen.cu": "", "rare.txt": ""})
    script = "echo $x >> log; echo $$ > gen.cu; [ $x != 3 ] || echo $$ > rare.txt; echo ms=$x"
    for values in ([1], [1, 2], [1, 2, 3], [1, 2, 3, 4]):
        write_spec(script, {"x": values})
        tune()
    assert set(logged()) == set("1234")


def test_an_edit_during_the_tuning_is_noticed_by_the_next():
    write_files({"k.sh": SCRIPT})
    script = "sh k.sh; [ $x = 1 ] || echo '# edited' >> $(echo k).sh"
    write_spec(script, {"x": [1, 2]}, default={"x": 1})
    tune()
    assert "the file k.sh changed" in tune(status=1).stderr


def test_a_change_can_be_accepted():
    write_files({"k.sh": f"echo >> log; {SCRIPT}"})
    write_spec("sh k.sh", {"x": [1]})
    tune()
    edit("k.sh")
    assert "--accept-changes" in tune(status=1).stderr
    tune("--accept-changes")
    tune()
    assert len(logged()) == 3


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two CPUs")
def test_a_move_to_more_cores_is_noticed():
    write_spec(SCRIPT, {"x": [1]})
    first, second = sorted(os.sched_getaffinity(0))[:2]
    for cpu in (first, second):
        run("taskset", "-c", cpu, ACCELKIT, "tune", "spec.toml")
    assert "the number of CPUs changed" in tune(status=1).stderr


def write_large_input():
    with open("in.bin", "wb") as file:
        file.truncate(128 << 20)
    write_spec(SCRIPT, {"x": [1]}, watch=["in.bin"])
    tune()


def change_byte(offset):
    with open("in.bin", "r+b") as file:
        file.seek(offset)
        file.write(b"\5")


def test_all_of_a_large_file_counts():
    write_large_input()
    change_byte(300_000)
    assert "the file in.bin changed" in tune(status=1).stderr


def test_a_journal_that_has_only_a_sample_of_a_large_file_resumes():
    write_large_input()
    path = Path("spec.tune/journal.jsonl")
    header = {"the file in.bin": f"{128 << 20}-{zlib.crc32(bytes(64 << 20)):08x}"}
    trials = path.read_text().split("\n", 1)[1]
    sampled = json.dumps({"accelkit_journal": 1, "fingerprint": header}) + "\n" + trials
    path.write_text(sampled)
    assert "0 trials ran now" in tune().stdout
    path.write_text(sampled)
    change_byte(0)
    assert "the file in.bin changed" in tune(status=1).stderr
