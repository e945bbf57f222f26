"""Writes a small input of every kind that accelkit's commands take."""

import shutil
import sqlite3
import struct
import sys
from contextlib import closing
from pathlib import Path

from exports import Export
from harness import ROOT
from specs import lines_of
from vendors import BOOT, EPOCH, Kernel, Kineto, write_ascend_db, write_rocpd, write_rocprof_csv

# It takes up the user's locale, and says whether PyTorch would have been recorded.
OPENCL_JOB = f"""#!{sys.executable}
import locale, sys
sys.path.append({str(ROOT / "tests/support")!r})
from opencl import Device
locale.setlocale(locale.LC_ALL, "")
device = Device("kernel void halve(global float *a) {{ a[get_global_id(0)] *= 0.5f; }}")
device.launch("halve", 64, device.buffer(1536))
device.finish()
sys.exit(type(sys.meta_path[0]).__name__ != "TorchFinder")
"""

# bash's printf reads and writes numbers as the locale has them.
TIMED = '#!/bin/bash\nprintf "ms=%.2f\\n" "${1:-1.25}" && printf abcd > "${2:-/dev/null}"\n'

# Of the real one, only what `report` needs.
EXPORTER = """#!/bin/sh
for word; do case $word in --output=*) output=${word#*=};; -*|export) ;; *) from=$word;; esac; done
exec tail -n +2 "$from" > "$output"
"""

SETS = " ".join(
    f'{prefix}cpuset="{{0}}" {prefix}nodeset="0x1"' for prefix in ("", "complete_", "allowed_")
)
TOPOLOGY = f"""<topology version="2.0">
<object type="Machine" {SETS.format("0x3")}>
<object type="NUMANode" os_index="0" {SETS.format("0x3")}/>
<object type="PU" os_index="0" {SETS.format("0x1")}/>
<object type="PU" os_index="1" {SETS.format("0x2")}/>
</object>
</topology>
"""


def write_script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def write_export(path, duration, journal_mode="DELETE"):
    export = Export(str(path))
    export.kernel("scale", 2000, 2000 + duration, correlation=export.call(0, 1500))
    export.copy(9_000_000, 9_001_250, 1536)
    with closing(sqlite3.connect(path)) as database:
        database.execute(f"PRAGMA journal_mode = {journal_mode}")
    export.db.close()


def write_traces(named):
    shutil.copytree(ROOT / "tests/fixtures/capture-format-1", named("cap"))
    write_export(named("t.sqlite"), 1_234_567)
    write_export(named("wal.sqlite"), 2_345_678, "WAL")
    report = b"NVIDIA Tegra Profiler Report 1.\n" + named("t.sqlite").read_bytes()
    named("r.nsys-rep").write_bytes(report)
    write_script(named("bin") / "nsys", EXPORTER)
    Kineto().kernel("scale", 1500, 2250).write(named("k.json.gz"))
    write_rocpd(named("1_results.db"), [Kernel("scale", BOOT, 2250)])
    write_rocprof_csv(named("rocm") / "1", [Kernel("scale", BOOT, 2250)])
    write_ascend_db(named("PROF_1") / "msprof_1.db", [Kernel("scale", EPOCH, 2250)])


def write_tuning(named):
    write_script(named("timed"), TIMED)
    named("golden.bin").write_text("abcd")
    named("cases.csv").write_text("n\n4\n")
    files = {name: f"./{named(name).name}" for name in ("timed", "golden.bin", "cases.csv")}
    command = [files["timed"], "{x}", "{dir}/out", "{n}"]
    spec = [
        *lines_of({"command": command, "cases": files["cases.csv"]}),
        "parameters = { x = [1.75, 1.25] }",
        r"measure = { pattern = 'ms=([\d.]+)', warmup = 0, repeats = 1, finals = 2 }",
        "[verify]",
        *lines_of({"output": "{dir}/out", "golden": files["golden.bin"], "dtype": "int8"}),
    ]
    named("spec.toml").write_text("\n".join(spec))
    named("shapes.csv").write_text("M,K,N,Transpose A,Transpose B\n4,4,4,0,0\n")
    answer = 'cp "${14}/../../data/baseline.bin" "${14}/output.bin"'
    write_script(named("tiled"), f'#!/bin/bash\n{answer} && printf "us=%.2f\\n" 25e-1\n')


def write_samples(folder, prefix):
    """Each name starts with the prefix."""

    def named(name):
        return Path(folder, prefix + name)

    Path(folder).mkdir()
    write_traces(named)
    write_tuning(named)
    write_script(named("job"), OPENCL_JOB)
    write_script(named("show"), '#!/bin/sh\necho "$OMP_NUM_THREADS" "${LD_PRELOAD##*/}"\n')
    named("preset.toml").write_text('threads = 3\nallocator = "jemalloc"\n')
    named("node.xml").write_text(TOPOLOGY)
    named("a.bin").write_bytes(struct.pack("2f", 1.5, 2.25))
    named("b.bin").write_bytes(struct.pack("2f", 1.5, 2.75))
