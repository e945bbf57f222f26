"""NVBit's mem_trace is a double that prints what each test says."""

import sys
import textwrap
from pathlib import Path

import pytest

from harness import DROP_INS, profile, program, rows, run, table

PRELUDE = """
import ctypes, os
libc = ctypes.CDLL(None)
tool = ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"])
tool.InitializeInjection()
A, B = 0x7F00_0000_0000, 0x7F00_0020_0000

def launch(number, name="void k<int>(float*)", context=1):
    tool.print_launch(ctypes.c_ulong(context), name.encode(), ctypes.c_long(number))

def request(number, opcode, first, step=4, lanes=32, context=1):
    addresses = [first + lane * step if lane < lanes else 0 for lane in range(32)]
    line = f"CTX {context:#018x} - grid_launch_id {number} - CTA 1,0,0 - warp 3 - {opcode} - "
    tool.print_line((line + "".join(f"{address:#018x} " for address in addresses)).encode())
"""
COUNTS = ["Loads", "Stores", "Atomics", "Bytes (B)"]


@pytest.fixture(autouse=True)
def driver_double(monkeypatch):
    if not program("cuda/libcuda.so.1").exists():
        pytest.skip("the driver's double was not built, for lack of NVIDIA's wheels")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(program("cuda")))


def traced(script, *flags, tool="memory", level=0, launcher=(), **options):
    return profile(
        *launcher,
        sys.executable,
        "-c",
        PRELUDE + textwrap.dedent(script),
        flags=["-t", tool, "-d", "nvbit", *flags],
        env={"ACCELKIT_NVBIT": str(program(f"libmem_trace_{level}.so"))},
        **options,
    )


@pytest.mark.parametrize("level", [0, 2])
def test_stdout_is_the_programs_even_within_a_line(level):
    result = traced(
        """
        libc.printf(b"half a %s", b"line")
        launch(0)
        request(0, "LDG.E", A)
        libc.__printf_chk(1, b", %d\\n", 42)
        libc.printf(b"MEMTRACE: %s\\n", b"the program's own")
        """,
        level=level,
    )
    assert result.stdout == "half a line, 42\nMEMTRACE: the program's own\n"
    assert table("mem_access_sum", ["Kernel", "Loads"], "cap") == [("void k<int>(float*)", 32)]


def test_opcodes_give_kind_size_and_space():
    traced("""
        launch(0)
        request(0, "LDG.E.LTC128B.CONSTANT", A, step=32)
        request(0, "LDG.E.U8", A, step=1, lanes=5)
        request(0, "STG.E.128", B, step=16)
        request(0, "RED.E.ADD.F64.RN.STRONG.GPU", B, step=0, lanes=2)
        request(0, "LDGSTS.E.64", 0x400, step=8)
        request(0, "LDGSTS.E.64", B - 16, step=8, lanes=4)
        request(0, "LDS.64", A)
        request(0, "STL", A)
        """)
    assert sorted(table("mem_access_sum", [*COUNTS, "Sectors Fetched"], "cap")) == [
        (2, 32, 2, 16 + 512 + 16, 1 + 16 + 1),
        (32 + 5 + 2, 0, 0, 128 + 5 + 16, 32 + 1 + 1),
    ]


def test_requests_may_lag_far_behind_their_launches():
    traced(
        """
        launch(0, "slow", context=2)
        for number in range(1, 1001):
            launch(number, "quick")
        for number in range(1, 1001):
            request(number, "LDG.E", A, lanes=1)
        request(0, "STG.E", A, context=2)
        """,
        tool="app_analysis_cpu",
    )
    assert sorted(table("mem_access_sum", ["Kernel", "Launches", "Loads", "Stores"], "cap")) == [
        ("quick", 1000, 1000, 0),
        ("slow", 1, 0, 32),
    ]
    assert rows("app_analysis_cpu", "cap") == rows("app_analysis", "cap")


def test_a_tool_that_prints_each_launch_with_the_next_number():
    traced("""
        for number, name in enumerate(["first", "second"]):
            launch(number + 1, name)
            request(number, "LDG.E", A, lanes=number + 1)
        """)
    assert dict(table("mem_access_sum", ["Kernel", "Loads"], "cap")) == {"first": 1, "second": 2}


def test_filters_sampling_and_the_traces_limit():
    script = """
        for number in range(8):
            launch(number, "other" if number % 2 else "wanted")
            request(number, "LDG.E", A)
        """
    traced(script, "--kernel", "want", "--sample", "2", "--max-accesses", "40", tool="mem_trace")
    assert [count for (count,) in table("mem_access_sum", ["Loads"], "cap") if count] == [64]
    assert table("mem_trace", ["Launch", "Lane"], "cap") == [
        *[(0, lane) for lane in range(32)],
        *[(4, lane) for lane in range(8)],
    ]


def test_ranks_that_share_a_stdout_stay_apart():
    script = 'launch(0); request(0, "LDG.E", A, lanes=1 + int(os.environ["PMI_RANK"]))'
    assert traced(script, launcher=["mpirun.mpich", "-n", "2"]).stdout == ""
    assert table("mem_access_sum", ["Rank", "Loads"], "cap") == [(0, 1), (1, 2)]


def test_lines_of_another_format_are_counted_as_lost():
    script = 'launch(0); tool.print_line(b"CTX 0x1 - grid_launch_id 0 - something new")'
    assert "1 record was lost: NVBit" in traced(script).stderr


def test_without_the_tool_nothing_runs():
    flags = ["-t", "memory", "-d", "nvbit"]
    result = profile("echo", "ran", flags=flags, env={"ACCELKIT_NVBIT": ""}, status=1)
    assert result.stdout == "" and "ACCELKIT_NVBIT" in result.stderr


def test_accelprofs_rows_of_a_million_accesses_end_within_a_launch():
    Path("app.py").write_text(
        PRELUDE
        + textwrap.dedent("""
        launch(0)
        for address, count in [(A, 31000), (B, 1000)]:
            line = "CTX 0x1 - grid_launch_id 0 - CTA 0,0,0 - warp 0 - LDG.E - "
            line += f"{address:#x} " * 32
            for _ in range(count):
                tool.print_line(line.encode())
        """)
    )
    command = [DROP_INS / "accelprof", "-t", "time_hotness_cpu", "-d", "nvbit", sys.executable]
    run(*command, "app.py", env={"ACCELKIT_NVBIT": str(program("libmem_trace_0.so"))})
    assert Path("app.time_hotness_cpu.log").read_text().splitlines() == [
        f"{0x7F0_0000} {0x7F0_0002} ",
        "992000 8000 ",
        "0 24000 ",
    ]
