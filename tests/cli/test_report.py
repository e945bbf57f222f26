import csv
import fcntl
import io
import json
import os
import pty
import struct
import subprocess
import termios
from pathlib import Path

import pytest

from harness import ACCELKIT, accelkit, rows


@pytest.fixture
def trace(export):
    export.kernel("k", 0, 1_500_000, correlation=export.call(0, 5))
    return export


@pytest.mark.parametrize(
    "arguments",
    [
        ["-r", "nope"],
        ["-r", "calls:base"],
        ["-r", "kernels:nope"],
        ["-r", "kernels:base:mangled"],
        ["-r", ""],
        ["-f", "xml"],
        ["-f", "csv:mem=ns"],
        ["-f", "csv,json"],
        ["--timeunit", "m"],
        ["--filter-time", "5"],
        ["--filter-time", "2s/1s"],
        ["--nope"],
        ["-o", "x.xlsx"],
        ["-o", "/dev/null"],
        ["-x"],
        ["-r"],
        ["--quiet=maybe"],
    ],
)
def test_bad_usage_is_status_2(trace, arguments):
    result = accelkit("report", trace, *arguments, status=2)
    assert result.stdout == "" and result.stderr.startswith("accelkit: ")


def test_help_version_and_no_arguments():
    assert "--filter-nvtx" in accelkit("report", "--help").stdout
    assert "profile" in accelkit("--help").stdout
    assert accelkit("--version").stdout.startswith("accelkit 0.")
    for arguments in [[], ["nope"], ["report"], ["profile"]]:
        assert accelkit(*arguments, status=2).stdout == ""


def test_every_name_of_a_report_gives_the_same_rows(trace):
    for report in rows("overview", "--list"):
        names = [report[key] for key in ("Short name", "Name", "Old name") if report[key]]
        assert (
            len({accelkit("report", "-f", "csv", "-r", name, trace).stdout for name in names}) == 1
        )


def test_several_reports_are_one_json_value(trace):
    assert [row["Table"] for row in rows("kernels,calls,ranges", trace)] == ["kernels", "calls"]


def test_an_empty_report_keeps_its_header_and_says_so(trace):
    result = accelkit("report", "-r", "ranges", "-f", "csv", trace)
    assert result.stdout.startswith("Time (%),") and "no rows" in result.stderr


def test_time_unit(trace):
    (row,) = json.loads(
        accelkit("report", "-r", "kernels", "-f", "json", "--timeunit", "milli", trace).stdout
    )
    assert row["Total Time (ms)"] == 1.5


def test_output_names(trace):
    accelkit("report", "-r", "kernels:base,calls", "-o", "base", trace)
    accelkit("report", "-r", "kernels,calls", "-o", ".", "-f", "tsv,json", trace)
    accelkit("report", "-r", "kernels,calls", "-o", "both.md", trace)
    assert sorted(os.listdir()) == [
        "base_calls.csv",
        "base_kernels_base.csv",
        "both.md",
        "t.sqlite",
        "t_calls.json",
        "t_kernels.tsv",
    ]
    assert Path("both.md").read_text().count("### ") == 2


def test_files_are_replaced_only_when_asked_and_inputs_never(trace):
    Path("out.csv").write_text("mine")
    assert "--force-overwrite" in accelkit("report", "-o", "out.csv", trace, status=1).stderr
    accelkit(
        "report",
        "-o",
        "out.csv",
        "--force-overwrite",
        "--filter-nvtx=none",
        "-r",
        "work_list",
        trace,
        status=1,
    )
    assert sorted(os.listdir()) == ["out.csv", "t.sqlite"] and Path("out.csv").read_text() == "mine"
    accelkit("report", "-o", "out.csv", "--force-overwrite", "-r", "kernels", trace)
    assert Path("out.csv").read_text().startswith("Time (%)")
    os.link(trace.path, "same.csv")
    accelkit("report", "-o", "same.csv", "--force-overwrite", trace, status=2)


def test_output_to_a_command_uses_no_shell(trace):
    assert accelkit("report", "-r", "kernels", "-o", "@wc -l", trace).stdout == "2\n"
    assert accelkit("report", "-o", "@echo $HOME;x", trace).stdout == "$HOME;x\n"
    assert "status 1" in accelkit("report", "-o", "@false", trace, status=1).stderr


def test_a_full_output_is_an_error(trace):
    with open("/dev/full", "w") as full:
        result = subprocess.run(
            [ACCELKIT, "report", trace.path], stdout=full, stderr=subprocess.PIPE
        )
    assert result.returncode == 1 and b"No space left" in result.stderr


def test_names_stay_text(export):
    export.kernel(b'=HYPERLINK("x"),\x1b[2J\n\xff', 0, 1)
    text = accelkit("report", "-r", "kernels", "-f", "csv", export).stdout
    assert list(csv.reader(io.StringIO(text)))[1][-1] == '\'=HYPERLINK("x"),\\x1b[2J\\x0a\\xff'
    assert rows("kernels", export)[0]["Name"] == '=HYPERLINK("x"),\x1b[2J\n\ufffd'
    for layout in ["column", "table", "tsv", "markdown"]:
        assert (
            "\x1b" not in accelkit("report", "-r", "overview,kernels", "-f", layout, export).stdout
        )
    assert "\x1b" not in accelkit("report", "\x1b[2J", status=1).stderr


@pytest.mark.parametrize(("report", "width"), [("kernels", 130), ("kernels", 80), ("overview", 80)])
def test_names_are_fitted_to_a_terminal_and_whole_in_a_pipe(export, report, width):
    export.kernel("n" * 300, 0, 1)
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
    subprocess.run([ACCELKIT, "report", "-r", report, export.path], stdout=theirs, check=True)
    os.close(theirs)
    text = ""
    while "n…" not in text or not text.endswith("\n"):
        text += os.read(ours, 65536).decode()
    os.close(ours)
    assert max(map(len, text.splitlines())) == width
    assert "n" * 300 in accelkit("report", "-r", "kernels", export).stdout
