"""Every command under every awkward condition, against the same command under none."""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Sequence
from fcntl import DN_ACCESS, DN_CREATE, DN_MODIFY
from functools import cache
from typing import NamedTuple

import pytest

from desk import Desk, ctrl_c_on, obey_permissions, read_only
from harness import ACCELKIT, BUILD, LIBRARIES, kernel_counts, program, run
from launchers import use_this_host_only
from samples import write_samples

pytestmark = pytest.mark.records

AWKWARD = "-é 核 "

# Moments for Ctrl-C: an event, and the folder where it is awaited.
READS = (DN_ACCESS, "in")
CREATES = (DN_CREATE, ".")
WRITES = (DN_MODIFY, ".")


class Command(NamedTuple):
    line: str
    moments: Sequence = (READS,)
    status: int = 0
    shows: str = ""  # that the plain run did its job


def report(operands, moments=(READS,)):
    return Command(f"accelkit report {operands}", moments, shows="scale")


def in_bash(script, shows):
    return Command(f"bash -c '{script}; \"$0\"' ./~in/~show", (), shows=shows)


COMMANDS = {
    "profile": Command("accelkit profile -- ~in/~job", (READS, CREATES), shows="halve"),
    "profile-memory": Command(
        "accelkit profile -t memory -o ~cap ./~in/~job", (), shows="'Stores': 64"
    ),
    "profile-mpi": Command(
        f"accelkit profile -o ~cap mpirun.mpich -n 2 {program('ring_mpich')}", (), shows="MPI_Init"
    ),
    "profile-rocm": Command(
        "accelkit profile -d rocm -o ~cap "
        """sh -c 'cp -- "$0" "$ROCPROF_OUTPUT_PATH/1_results.db"' ~in/~1_results.db""",
        (),
        shows="scale",
    ),
    "report-capture": Command("accelkit report -- ~in/~cap", [(DN_ACCESS, "in/cap")], 0, "vadd"),
    "report-nsight": report("-r kernels,cuda_gpu_mem_size_sum -f table -- ~in/~t.sqlite"),
    "report-wal": report("-r kernels -f csv:dur=ms -- ~in/~wal.sqlite"),
    "report-nsys-rep": report("-r kernels -f json -- ~in/~r.nsys-rep", [(DN_ACCESS, "in/bin")]),
    "report-kineto": report("-r kernels -f tsv ./~in/~k.json.gz"),
    "report-rocpd": report("-r kernels -f markdown -o ~out.md -- ~in/~1_results.db", [WRITES]),
    "report-rocprof": report("-r kernels -o ~base -- ~in/~rocm", [CREATES]),
    "report-ascend": report("-r kernels -o @cat -- ~in/~PROF_1", [(DN_ACCESS, "in/PROF_1")]),
    "report-html": report("-o ~out.html -- ~in/~t.sqlite", [WRITES]),
    "query": Command(
        "accelkit query -f csv 'select name, duration / 7.0 from work' -- ~in/~t.sqlite",
        shows="scale",
    ),
    "query-to-file": Command(
        "accelkit query -o ~out.json 'select * from work' ./~in/~k.json.gz", [WRITES], 0, "scale"
    ),
    "diff": Command(
        "accelkit diff --fail-above 2.5 -- ~in/~t.sqlite ~in/~wal.sqlite", status=1, shows="scale"
    ),
    "diff-to-file": Command(
        "accelkit diff -o ~0,5.html ./~in/~t.sqlite --vs ./~in/~wal.sqlite", [WRITES], 0, "scale"
    ),
    "export-perfetto": Command("accelkit export -o ~x.pftrace -- ~in/~t.sqlite", [WRITES]),
    "export-sqlite": Command("accelkit export -o ~x.sqlite -- ~in/~k.json.gz", [WRITES]),
    "run": Command("accelkit run --preset ~in/~preset.toml -- ~in/~show", shows="3 libjemalloc"),
    "run-ranks": Command("accelkit run -n 2 --threads 5 ./~in/~show", shows="5"),
    "plan": Command("accelkit plan -n 2 --topology ~in/~node.xml"),
    "plan-html": Command("accelkit plan -f html --topology ~in/~node.xml", ()),
    "env": Command("accelkit env --preset ~in/~preset.toml", shows="OMP_NUM_THREADS='3'"),
    "tune": Command(
        "accelkit tune -f csv -- ~in/~spec.toml", (READS, (DN_CREATE, "spec.tune")), shows="1.25"
    ),
    "tune-runtime": Command(
        r"accelkit tune --runtime -b 2 --pattern 'ms=([\d.]+)' -o ~out -- ~in/~timed", shows="1.25"
    ),
    "verify": Command(
        "accelkit verify --dtype fp32 --atol 0.25 -- ~in/~a.bin ~in/~b.bin", status=1, shows="2.75"
    ),
    "doctor": Command("accelkit doctor", [(DN_CREATE, "../tmp")], shows="yes  opencl"),
    "help": Command("accelkit help --man", (), shows="profile"),
    "accelprof": Command("accelprof -t hot_analysis ./~in/~job", shows="all_kernels.txt"),
    "bigdl-nano-init": in_bash("source bigdl-nano-init -o -j", shows="libjemalloc"),
    "dynamic-tiling": Command(
        r"dynamic-tiling --program ~in/~tiled --pattern 'us=([\d.]+)' --shapes ~in/~shapes.csv"
        " -b 1 -o ~out 0 1 0 1 0",
        shows="2.5",
    ),
    "gpumemsizesum": Command("gpumemsizesum ~in/~t.sqlite", shows="1.500"),
    "ishmrun": Command("ishmrun -- ~in/~timed 2", shows="ms=2"),
    "nsys": Command(
        "nsys stats -r cuda_gpu_kern_sum -o ~base -- ~in/~t.sqlite", [WRITES], shows="scale"
    ),
}
every_command = pytest.mark.parametrize("name", COMMANDS)


@pytest.fixture(autouse=True)
def this_host_only(monkeypatch):
    use_this_host_only(monkeypatch)


@pytest.fixture(scope="module")
def new_desk(tmp_path_factory):
    @cache
    def samples(prefix):
        folder = tmp_path_factory.mktemp("samples") / "in"
        write_samples(folder, prefix)
        return folder

    def make(prefix="", **options):
        return Desk(tmp_path_factory.mktemp("desk"), samples(prefix), prefix, **options)

    return make


@pytest.fixture(scope="module")
def plain(new_desk):
    @cache
    def outcome(name):
        command = COMMANDS[name]
        result = new_desk().run(command.line)
        assert result.status == command.status and command.shows in str(result), result
        return result

    return outcome


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("home") / "my tools/é"
    shutil.copytree(LIBRARIES, prefix / "lib/accelkit", symlinks=True)
    (prefix / "bin").mkdir()
    shutil.copy(ACCELKIT, prefix / "bin")
    (prefix / "examples").symlink_to(BUILD / "examples")
    return prefix


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    run("localedef", "-i", "de_DE", "-f", "UTF-8", folder / "de_DE.UTF-8")
    env = {"LOCPATH": str(folder), "LC_ALL": "de_DE.UTF-8"}
    assert run("bash", "-c", "printf %.1f 1", env=env).stdout == "1,0"
    return env


def is_work_in_progress(path):
    """Captures, journals and logs grow as the work goes on, and tuning lists its trials so far."""
    return re.search(r"\.accelkit$|/cap$|\.log$|/(out|spec\.tune)/|best_result", path)


def assert_nothing_is_half_written(files, whole):
    assert set(files) <= set(whole)
    assert [p for p in files if files[p] != whole[p] and not is_work_in_progress(p)] == []


@every_command
def test_spaces_letters_and_dashes(name, new_desk, plain, installation):
    assert new_desk(AWKWARD, installation=installation).run(COMMANDS[name].line) == plain(name)


@every_command
def test_read_only_inputs_and_installation(name, new_desk, plain, installation):
    desk = new_desk(installation=installation)
    with read_only(desk.inputs), read_only(installation):
        assert desk.run(COMMANDS[name].line, preexec_fn=obey_permissions) == plain(name)


@every_command
def test_a_read_only_working_folder(name, new_desk, plain):
    desk = new_desk()
    with read_only(desk.work):
        result = desk.run(COMMANDS[name].line, preexec_fn=obey_permissions)
    if any(path.startswith("/work/") for path in plain(name).files):
        assert (result.status, result.files) == (1, {})
        assert ": Permission denied" in result.messages[-1]
    else:
        assert result == plain(name)


@every_command
def test_a_decimal_comma(name, new_desk, plain, german):
    desk = new_desk()
    desk.env |= german
    expected = plain(name)
    if name == "ishmrun":
        expected = expected._replace(printed=["ms=2,00"])  # the program's locale is its own
    assert desk.run(COMMANDS[name].line) == expected


@every_command
@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_closed_pipe(name, stream, new_desk, plain):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        result = new_desk().run(COMMANDS[name].line, **{stream: pipe})
    news = set(result.messages) - set(plain(name).messages)
    assert all("(Broken pipe)" in message for message in news)  # of a process that we started
    if result.status != -signal.SIGPIPE and not news:
        assert (result.status, result.files) == (plain(name).status, plain(name).files)
    assert_nothing_is_half_written(result.files, plain(name).files)


def interrupt(desk, line, event, folder):
    (desk.work / folder).mkdir(exist_ok=True)
    with ctrl_c_on(event, desk.work / folder) as aim_at:
        return desk.run(line, preexec_fn=lambda: aim_at(os.getpid()))


@pytest.mark.parametrize(
    ("name", "event", "folder"),
    [(name, *moment) for name, command in COMMANDS.items() for moment in command.moments],
)
def test_ctrl_c(name, event, folder, new_desk, plain):
    result = interrupt(new_desk(), COMMANDS[name].line, event, folder)
    assert result.status == -signal.SIGINT
    assert_nothing_is_half_written(result.files, plain(name).files)


@pytest.mark.parametrize("tool", ["mem_trace", "app_metric"])
def test_ctrl_c_while_accelprof_writes_its_results(tool, new_desk):
    desk = new_desk()
    line = f"accelprof -t {tool} in/job"
    desk.run(line)  # so that the results are the only new names
    before = sorted(desk.work.rglob("*.txt")), sorted(desk.work.iterdir())
    result = interrupt(desk, line, *CREATES)
    assert (sorted(desk.work.rglob("*.txt")), sorted(desk.work.iterdir())) == before
    assert result.status == -signal.SIGINT
    assert result.files["/work/job.accelprof.log"][-1].endswith(": interrupted")


def test_ctrl_c_while_a_capture_is_replaced(new_desk):
    desk = new_desk()
    line = "accelkit profile --force -o cap true"
    desk.run(line)
    assert interrupt(desk, line, DN_CREATE, "cap").status == -signal.SIGINT
    assert not (desk.work / "cap/.replacing").exists() and desk.run(line).status == 0


@pytest.mark.parametrize("backend", ["rocm", "msprof"])
def test_ctrl_c_while_a_vendors_tool_starts(backend, new_desk):
    result = interrupt(new_desk(), f"accelkit profile -d {backend} true", DN_CREATE, "../tmp")
    assert (result.status, result.files) == (-signal.SIGINT, {})


def test_ctrl_c_lets_a_vendors_output_be_converted(new_desk):
    desk = new_desk()
    script = 'cp in/1_results.db "$ROCPROF_OUTPUT_PATH"; echo "$ROCPROF_OUTPUT_PATH"; cat'
    job = desk.start(f"accelkit profile -d rocm -o cap sh -c '{script}'", stdin=subprocess.PIPE)
    with ctrl_c_on(DN_ACCESS, job.stdout.readline().strip()) as aim_at:
        aim_at(job.pid)
        result = desk.outcome(job)
    assert result.status == -signal.SIGINT and "finishing the capture" in result.messages[0]
    assert list(result.files) == ["/work/cap/", "/work/cap"]
    assert kernel_counts(desk.work / "cap") == {"scale": 1}


def suggested(pattern, desk, line):
    return re.search(pattern, desk.start(line).communicate()[1].decode())[1]


@pytest.mark.parametrize("line", ["-o ~cap ./~in/~job", "-- ./" + "核" * 40])
def test_the_report_that_profile_suggests_works(line, new_desk):
    desk = new_desk(AWKWARD)
    (desk.work / ("核" * 40)).symlink_to(desk.inputs / f"{AWKWARD}job")
    advice = suggested("For more: (.*)", desk, f"accelkit profile {line}")
    assert "halve" in str(desk.run(advice).printed)


def test_the_export_that_report_suggests_has_the_file_as_an_operand(new_desk):
    desk = new_desk(AWKWARD)
    desk.env["PATH"] = str(ACCELKIT.parent)
    advice = suggested("`(.*)`", desk, "accelkit report -- ~in/~r.nsys-rep")
    assert advice == f"nsys export --type sqlite './{AWKWARD}in/{AWKWARD}r.nsys-rep'"


@pytest.mark.parametrize("file", ["-old run.sqlite", "-é.sqlite", "--new.sqlite"])
def test_a_file_is_not_taken_for_an_option(file, new_desk):
    desk = new_desk()
    shutil.copy(desk.inputs / "t.sqlite", desk.work / file)
    operand = suggested("for the file, write (.*)", desk, f"accelkit report '{file}' in/t.sqlite")
    assert "scale" in str(desk.run(f"accelkit report {operand}").printed)
