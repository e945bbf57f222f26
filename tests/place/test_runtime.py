"""Thread counts, allocators, presets and `env`."""

import os
import shutil
from pathlib import Path

import pytest

from harness import ACCELKIT, DROP_INS, accelkit, run
from nodes import CPUS, PROBE, probed

COUNTS = ["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"]


@pytest.fixture
def node(node, monkeypatch):
    monkeypatch.setenv("HWLOC_FSROOT", str(node.root))
    return node


def environment(*options, **env):
    return probed(accelkit("run", *options, "--", *PROBE, env=env).stdout)[1]


def counts(*options, **env):
    found = environment(*options, **env)
    return [found.get(name) for name in COUNTS]


def installed(allocator):
    return Path(environment("--allocator", allocator)["LD_PRELOAD"])


@pytest.fixture(params=["bash", "zsh"])
def shell(request):
    def run_script(script, **env):
        path = f"{ACCELKIT.parent}:{DROP_INS}:{os.environ['PATH']}"
        return run(request.param, "-euc", script, env={"PATH": path, **env}).stdout

    return run_script


def test_defaults_set_only_thread_counts(node):
    bare = probed(run(*PROBE).stdout)[1]
    assert dict(environment().items() - bare.items()) == dict.fromkeys(
        [*COUNTS, "ACCELKIT_THREADS"], "2"
    )


def test_the_users_counts_win(node):
    assert counts(OMP_NUM_THREADS="5") == ["5", None, None]
    assert counts(MKL_NUM_THREADS="5") == ["2", "5", "2"]
    assert counts("--threads", 3, OMP_NUM_THREADS="5") == ["3"] * 3


def test_an_outer_runs_default_is_not_the_users(node):
    assert counts("--", "taskset", "-c", CPUS[0], ACCELKIT, "run") == ["1"] * 3
    assert counts("--threads", 2, "--", "taskset", "-c", CPUS[0], ACCELKIT, "run") == ["2"] * 3


@pytest.mark.parametrize(
    ("group", "files", "wanted"),
    [
        ("0::/a/b", {"a/cpu.max": "150000 100000", "a/b/cpu.max": "max 100000"}, "1"),
        ("0::/outside", {"cpu.max": "20000 100000"}, "1"),
        ("0::/a", {"a/cpu.max": "900000 100000"}, "2"),
        (
            "3:cpu,cpuacct:/a",
            {"cpu/a/cpu.cfs_quota_us": 100000, "cpu/a/cpu.cfs_period_us": 100000},
            "1",
        ),
        (
            "3:cpu,cpuacct:/a",
            {"cpu/a/cpu.cfs_quota_us": -1, "cpu/a/cpu.cfs_period_us": 100000},
            "2",
        ),
    ],
)
def test_counts_follow_the_cgroups_quota(node, group, files, wanted):
    node.write("proc/self/cgroup", group)
    for name, text in files.items():
        node.write(f"sys/fs/cgroup/{name}", text)
    assert counts() == [wanted] * 3


@pytest.mark.parametrize(
    ("option", "name", "library"),
    [
        ("--allocator", "tcmalloc", "libtcmalloc"),
        ("--allocator", "jemalloc", "libjemalloc"),
        ("--allocator", "mimalloc", "libmimalloc"),
        ("--openmp", "llvm", "libomp"),
        ("--openmp", "gnu", "libgomp"),
    ],
)
def test_libraries_are_loaded_after_the_users(option, name, library):
    result = accelkit(
        "run", option, name, "cat", "/proc/self/maps", env={"LD_PRELOAD": "libz.so.1"}
    )
    assert library in result.stdout and "libz.so" in result.stdout and result.stderr == ""


def test_glibc_retains_memory_and_keeps_the_users_tunables():
    script = "b = bytearray(1 << 26); del b; print(open('/proc/self/statm').read().split()[1])"
    bare, retaining = (
        int(accelkit("run", "--allocator", name, PROBE[0], "-c", script).stdout)
        * os.sysconf("SC_PAGE_SIZE")
        for name in ("default", "glibc-retain")
    )
    assert bare < 1 << 26 < retaining
    tunables = environment("--allocator", "glibc-retain", GLIBC_TUNABLES="glibc.malloc.mmap_max=9")[
        "GLIBC_TUNABLES"
    ]
    assert (
        tunables.startswith("glibc.malloc.mmap_max=9:glibc.malloc.trim")
        and tunables.count("mmap_max") == 1
    )


def test_the_users_allocator_and_settings_win():
    theirs = str(installed("tcmalloc"))
    assert environment("--allocator", "jemalloc", LD_PRELOAD=theirs)["LD_PRELOAD"] == theirs
    assert (
        environment("--allocator", "jemalloc", MALLOC_CONF="narenas:1")["MALLOC_CONF"]
        == "narenas:1"
    )
    assert "OMP_PLACES" not in environment("--perf", OMP_PROC_BIND="false")


def test_threads_are_pinned_only_on_request():
    assert environment("--perf")["OMP_PROC_BIND"] == "close"
    assert environment("--openmp", "llvm")["KMP_AFFINITY"] == "granularity=fine,none"
    assert (
        environment("--openmp", "llvm", "--perf")["KMP_AFFINITY"] == "granularity=fine,compact,1,0"
    )


def test_a_missing_library_is_an_error():
    result = accelkit(
        "run", "--openmp", "intel", "touch", "ran", env={"HOME": os.getcwd()}, status=1
    )
    assert (
        "libiomp5.so" in result.stderr
        and "intel-openmp" in result.stderr
        and not Path("ran").exists()
    )


@pytest.mark.parametrize("folder", ["lib", "lib/python3.12/site-packages/bigdl/nano/libs"])
def test_a_conda_environment_with_an_awkward_path(folder):
    library = Path("my env: 'x'", folder, "libjemalloc.so")
    library.parent.mkdir(parents=True)
    shutil.copy(installed("jemalloc"), library)
    library.with_name("libjemalloc.so.2").write_text("INPUT(not a library)")
    command = ["run", "--allocator", "jemalloc", "sh", "-c", "cd /; cat /proc/self/maps"]
    assert str(library) in accelkit(*command, env={"CONDA_PREFIX": "my env: 'x'"}).stdout


def test_a_preset_gives_way_to_options(node):
    lines = ['allocator = "jemalloc"', "threads = 3", "perf = true", "gpu_mask = false"]
    preset = "\r\n".join([*lines, f"reserve = [{CPUS[0]}]"])
    Path("p.toml").write_text(preset, encoding="utf-8-sig")
    cpus, env = probed(accelkit("run", "--threads", 4, "--preset", "p.toml", *PROBE).stdout)
    assert cpus == CPUS[1:] and "jemalloc" in env["LD_PRELOAD"]
    assert env["OMP_NUM_THREADS"] == "4" and env["OMP_PLACES"] == "cores"
    assert "LD_PRELOAD" not in environment("--preset", "p.toml", "--allocator", "default")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("allocater = 'jemalloc'", "no setting 'allocater'"),
        ("allocator = jemalloc", "a line looks like"),
        ("threads = 0", "from 1 to"),
        ("[run]", "no sections"),
    ],
)
def test_bad_presets(line, cause):
    Path("p.toml").write_text(f"# mine\n{line}\n")
    message = accelkit("run", "--preset", "p.toml", "true", status=1).stderr
    assert "p.toml, line 2: " in message and cause in message


def test_env_is_taken_back_exactly(node, shell):
    script = """
        before=$(env | sort)
        eval "$(accelkit env --allocator jemalloc)"; echo "$OMP_NUM_THREADS ${LD_PRELOAD##*/}"
        eval "$(accelkit env --allocator glibc-retain)"; echo "$LD_PRELOAD ${MALLOC_CONF-none}"
        eval "$(accelkit env --unset)"; eval "$(accelkit env --unset)"
        test "$before" = "$(env | sort)"
    """
    awkward = {
        "GLIBC_TUNABLES": "=$(touch${IFS}x)'`y`\n~\\",
        "LD_PRELOAD": "libz.so.1",
        "MKL_NUM_THREADS": "",
    }
    assert (
        shell(script, **awkward) == "2 libjemalloc.so.2\nlibz.so.1 none\n"
        and not Path("x").exists()
    )


def test_unset_keeps_what_the_user_changed_since(node, shell):
    script = """
        eval "$(accelkit env --allocator tcmalloc)"
        export OMP_NUM_THREADS=9 LD_PRELOAD="libz.so.1 $LD_PRELOAD"
        eval "$(accelkit env --unset)"; echo "$OMP_NUM_THREADS $LD_PRELOAD ${MKL_NUM_THREADS-none}"
    """
    assert shell(script) == "9 libz.so.1 none\n"


def test_bigdl_nano_init_sourced(node, shell):
    Path("env/lib").mkdir(parents=True)
    shutil.copy(environment("--openmp", "llvm")["LD_PRELOAD"], "env/lib/libiomp5.so")
    script = """
        show() {
            source bigdl-nano-init "$@" > log
            names=$(echo "$LD_PRELOAD" | tr : '\\n' | sed 's|.*/||; s|[.].*||' | sort | xargs)
            echo "$names ${KMP_AFFINITY-} ${OMP_NUM_THREADS-} ${MALLOC_CONF+conf}"
        }
        show; show -j -p; show --disable-openmp -c
        source bigdl-nano-init -h > help
        source bigdl-nano-init -z || echo "status $?"
        echo "$TF_ENABLE_ONEDNN_OPTS"
    """
    assert shell(
        script, CONDA_PREFIX=f"{os.getcwd()}/env", LD_PRELOAD="libz.so.1"
    ).splitlines() == [
        "libiomp5 libtcmalloc_minimal libz granularity=fine,none 2 ",
        "libiomp5 libjemalloc libz granularity=fine,compact,1,0 2 conf",
        "libz   ",
        "status 1",
        "1",
    ]
    assert (
        "LD_PRELOAD=libz.so.1\n" in Path("log").read_text()
        and "--enable-jemalloc" in Path("help").read_text()
    )


def test_bigdl_nano_init_before_a_command():
    script = 'echo "$1"; grep -c jemalloc /proc/self/maps >&2; exit 5'
    assert (
        run(DROP_INS / "bigdl-nano-init", "-j", "sh", "-c", script, "sh", "-p x", status=5).stdout
        == "-p x\n"
    )


@pytest.mark.parametrize(
    ("flags", "cpus", "mask"),
    [
        ([], CPUS[1:], "2"),
        (["-c"], CPUS, "2"),
        (["-g", "-x"], CPUS[1:], None),
        (["--disable-bind", "--"], CPUS, None),
    ],
)
def test_ishmrun(node, flags, cpus, mask):
    node.intel("0000:18:00.0", package=0, minor=128)
    node.intel("0000:42:00.0", package=1, minor=129)
    result = run("mpirun.mpich", "-n", 2, DROP_INS / "ishmrun", *flags, *PROBE)
    found, env = max(map(probed, result.stdout.splitlines()), key=lambda rank: rank[1]["PMI_RANK"])
    assert (found, env.get("ZE_AFFINITY_MASK")) == (cpus, mask)
    assert env.get("ONEAPI_DEVICE_SELECTOR") == (mask and "level_zero:0")
    assert env["NEOReadDebugKeys"] == env["ZE_ENABLE_PCI_ID_DEVICE_ORDER"] == "1"
    assert env["EnableImplicitScaling"] == "0" and "OMP_NUM_THREADS" not in env


def test_ishmrun_on_arc_and_with_bad_usage(node):
    node.intel("0000:03:00.0", package=0, minor=128, model=0xE20B)
    assert run(DROP_INS / "ishmrun", "printenv", "RenderCompressedBuffersEnabled").stdout == "0\n"
    assert "needs a program" in run(DROP_INS / "ishmrun", status=1).stderr
    assert "-z" in run(DROP_INS / "ishmrun", "-z", "true", status=1).stderr
