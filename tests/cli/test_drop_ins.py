from pathlib import Path

import pytest

from harness import DROP_INS, run


def nsys(*arguments, **options):
    return run(DROP_INS / "nsys", *arguments, env={"PATH": f"{DROP_INS}:{Path.cwd()}"}, **options)


@pytest.fixture
def real_nsys():
    Path("nsys").write_text('#!/bin/sh\necho "real: $*"\nexit 7\n')
    Path("nsys").chmod(0o755)


def test_gpumemsizesum_sorts_by_number_and_keeps_unknown_kinds(export):
    export.copy(0, 1, 72900 * 1024)
    export.copy(0, 1, 291600 * 1024, kind=12)
    export.copy(0, 1, 512, kind=77)
    export.fill(0, 1, 1024)
    export.fill(0, 1, 2048)
    assert run(DROP_INS / "gpumemsizesum", export).stdout.splitlines() == [
        "Total,Operations,Average,Minimum,Maximum,Operation",
        '291600.000,1,291600.000,291600.000,291600.000,"[CUDA Unified Memory memcpy DtoH]"',
        '72900.000,1,72900.000,72900.000,72900.000,"[CUDA memcpy HtoD]"',
        '3.000,2,1.500,1.000,2.000,"[CUDA memset]"',
        '0.500,1,0.500,0.500,0.500,"[CUDA memcpy kind 77]"',
    ]


def test_gpumemsizesum_exit_codes(export):
    script = DROP_INS / "gpumemsizesum"
    export.kernel("k", 0, 1)
    Path("cut").write_bytes(Path(export.path).read_bytes()[:5000])
    assert "KiB" in run(script, status=25).stdout
    assert "KiB" in run(script, "--help", status=25).stdout
    assert "No such file" in run(script, "absent", status=26).stderr
    assert "truncated" in run(script, "cut", status=26).stderr
    assert run(script, export, status=27).stderr == "t.sqlite does not contain CUDA memory data.\n"


def test_stats_prints_the_default_reports_in_nsys_layout(export):
    export.kernel("scale", 0, 1234567)
    text = nsys("stats", export).stdout
    assert text.count("Processing [t.sqlite] with [") == 12
    assert text.count("SKIPPED: t.sqlite") == 11
    assert (
        "... \n\n ** CUDA GPU Kernel Summary (cuda_gpu_kern_sum):\n\n"
        " Time (%)  Total Time (ns)  Instances  Avg (ns)   Med (ns)   Min (ns)  Max (ns)  StdDev (ns)  Name \n"  # noqa: E501
        " --------  ---------------  ---------  ---------  ---------  --------  --------  -----------  -----\n"  # noqa: E501
        "    100.0          1234567          1  1234567.0  1234567.0   1234567   1234567          0.0  scale\n\n"  # noqa: E501
    ) in text


def test_stats_writes_files_as_nsys_names_them(export):
    export.kernel("k", 0, 1)
    command = ["stats", "--report", "gpukernsum:base", "--output", "o.csv", export]
    assert nsys(*command).stdout.endswith("to [o.csv_gpukernsum_base.csv]... PROCESSED\n\n")
    assert "exists" in nsys(*command).stdout
    assert "PROCESSED" in nsys(*command, "--force-overwrite", "true").stdout


def test_stats_fails_on_bad_input(export):
    Path("empty").touch()
    assert "no report 'nope'" in nsys("stats", "-r", "nope", export, status=1).stderr
    assert "empty" in nsys("stats", "empty", status=1).stderr
    assert "only `stats`" in nsys("profile", "true", status=1).stderr


@pytest.mark.parametrize("arguments", ["profile -o x app", "--version", "stats -f hdoc t.sqlite"])
def test_the_rest_goes_to_the_real_nsys(real_nsys, arguments):
    assert nsys(*arguments.split(), status=7).stdout == f"real: {arguments}\n"


def test_default_reports_never_drop_data_in_silence(export):
    export.add("VULKAN_API", start=0, end=1)
    assert "also holds Vulkan" in nsys("stats", export).stderr


def test_only_the_reports_that_we_lack_go_to_the_real_nsys(export, real_nsys):
    Path("nsys").write_text('#!/bin/sh\necho "real: $*"\n')
    export.kernel("k", 0, 1)
    lines = nsys(
        "stats", "-qf", "csv", "--timeunit", "us", "-r", "gpukernsum,vulkan_api_sum", export
    ).stdout.splitlines()
    assert lines[1].endswith(",k")
    assert (
        lines[3]
        == "real: stats --report=vulkan_api_sum --format=csv --quiet --timeunit=us t.sqlite"
    )
    assert nsys("stats", "-r", "gpukernsum,nope", export, status=1).stdout == ""


def test_an_empty_result_is_not_called_missing_data(export):
    export.kernel("k", 0, 1)
    text = nsys("stats", "-r", "cuda_gpu_kern_sum:base", "--filter-time=5s/", export).stdout
    assert "(cuda_gpu_kern_sum):\n\nReport was successfully run, but no data" in text


def test_analyze_runs_the_six_rules_in_nsys_layout(export):
    for i in range(3):
        export.call(i * 10, i * 11 + 1, "cudaDeviceSynchronize_v3020")
    text = nsys("analyze", export).stdout
    assert text.count("Processing [t.sqlite] with [") == 6
    assert text.count("There were no problems detected.") == 5
    assert " Duration (ns)  Start (ns)  PID  TID        API Name       \n" in text
    assert "Only the top 2" in nsys("analyze", "--rule=cuda_api_sync:rows=2", export).stdout
    lines = nsys("analyze", "-qf", "csv", "-r", "cuda_api_sync", export).stdout.splitlines()
    assert lines[:2] == [
        "Duration (ns),Start (ns),PID,TID,API Name",
        "3,20,1,1,cudaDeviceSynchronize",
    ]
