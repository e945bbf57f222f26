"""Each way to install, tried as its user would try it."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from exports import Export
from harness import BUILD, DROP_INS, LIBRARIES, ROOT, program, run

NOBODY = 65534


def as_user(*command, env=None, **options):
    """Runs it without root's rights, and with the sources and the build tree hidden."""
    if os.geteuid() == 0:
        enter, leave = [], [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    else:
        enter, leave = ["--map-current-user", "--keep-caps"], ["--ambient-caps=-all"]
    hide = ["sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', ROOT]
    variables = {"HOME": Path.cwd(), "PATH": "/usr/bin:/bin", "OCL_ICD_VENDORS": "pocl.icd"}
    words = [f"{name}={value}" for name, value in {**variables, **(env or {})}.items()]
    user = ["setpriv", *leave, "env", "-i", *words]
    return run("unshare", "--mount", *enter, *hide, *user, *command, **options)


def check_known_answers(accelkit, run):
    def table(report, *columns):
        text = run(accelkit, "report", "-q", "-f", "json:noconv", "-r", report, "cap").stdout
        return sorted(tuple(row[title] for title in columns) for row in json.loads(text))

    known = Path(shutil.copy(program("known"), ".")).absolute()
    result = run(accelkit, "profile", "-o", "cap", "--", known)
    assert result.stdout == "ok\n" and "not recorded" not in result.stderr
    assert table("kernels", "Name", "Instances") == [("strided", 1), ("vadd", 3)]
    assert table("cuda_gpu_mem_size_sum", "Count", "Total (B)") == [
        (1, 16384),
        (1, 16384),
        (1, 131072),
        (3, 49152),
    ]
    callers = run(accelkit, "query", "-f", "csv", "select function from work", "cap").stdout
    assert "main" in callers and "+0x" not in callers
    run(accelkit, "profile", "--force", "-t", "memory", "-d", "oclgrind", "-o", "cap", "--", known)
    assert table("mem_access_sum", "Kernel", "Loads", "Stores") == [
        ("strided", 4096, 0),
        ("strided", 4096, 4096),
        ("vadd", 0, 12288),
        ("vadd", 12288, 0),
        ("vadd", 12288, 0),
    ]


def check_drop_ins(prefix, run):
    folder = prefix / "lib/accelkit/drop-ins"
    assert sorted(os.listdir(folder)) == sorted(os.listdir(DROP_INS))
    env = {"PATH": f"{folder}:/usr/bin:/bin"}
    assert "vadd" in run(folder / "nsys", "stats", "cap", env=env).stdout
    assert "only `stats`" in run(folder / "nsys", "profile", env=env, status=1).stderr
    assert "48.000,3," in run(folder / "gpumemsizesum", "cap").stdout
    assert run(folder / "ishmrun", "-n", "echo", "a  b").stdout == "a  b\n"
    script = "source bigdl-nano-init && echo $TF_ENABLE_ONEDNN_OPTS"
    assert run("bash", "-c", script, env=env).stdout.endswith("1\n")

    # A program that writes no result fails its shape, once the shape's data has been made.
    Path("test_shapes.csv").write_text("M,K,N\n8,8,8\n")
    Path("app").write_text("#!/bin/sh\ntouch ran\n")
    Path("app").chmod(0o755)
    result = run(folder / "dynamic-tiling", "--program", "./app", "0", "1", "0", status=1)
    assert list(Path().rglob("ran")), result.stderr


def check_help_files(prefix, run):
    share = prefix / "share"
    assert "profile" in run("man", "-M", share / "man", "accelkit").stdout
    script = 'source "$0" && complete -p accelkit'
    assert "-F" in run("bash", "-c", script, share / "bash-completion/completions/accelkit").stdout
    (function,) = share.glob("zsh/*/_accelkit")
    script = 'fpath=($0 $fpath); autoload compinit; compinit -u -D; print "$_comps[accelkit]"'
    assert run("zsh", "-fc", script, function.parent).stdout == "_accelkit\n"
    assert (share / "doc/accelkit/docs/install.md").exists()
    assert (share / "accelkit/examples/heat.c").exists()


def check_python(prefix, run):
    """pip has put the package on its Python's path, and other installations need that done."""
    script = "import accelkit; print(accelkit.load('cap').table('kernels').num_rows)"
    if (prefix / "bin/python").exists():
        result = run(prefix / "bin/python", "-Bc", script)
    else:
        path = {"PYTHONPATH": str(prefix / "lib/python3/dist-packages")}
        result = run(sys.executable, "-Bc", script, env=path)
    assert result.stdout == "4\n"
    assert len(list(prefix.glob("lib/**/*-packages/accelkit/py.typed"))) == 1


def check_installation(prefix, run=as_user):
    assert (prefix / "bin/accelkit").read_bytes().startswith(b"\x7fELF")
    for built in [*LIBRARIES.glob("*.so"), *LIBRARIES.glob("python/*")]:
        assert (prefix / built.relative_to(BUILD)).is_file()
    check_known_answers(prefix / "bin/accelkit", run)
    check_python(prefix, run)
    check_drop_ins(prefix, run)
    check_help_files(prefix, run)


def check_package(prefix):
    assert not list(prefix.rglob("libsanitizer-public*")), "NVIDIA's licence forbids it"
    assert any((prefix / "share/doc/accelkit/licences").iterdir())


@pytest.fixture
def prefix():
    run("cmake", "--install", BUILD, "--prefix", "installed")
    return Path("installed").rename("moved").absolute()


def test_cmake_installs_a_tree_that_can_be_moved(prefix):
    check_installation(prefix, run)
    for binary in [prefix / "bin/accelkit", *prefix.glob("lib/accelkit/*.so")]:
        assert str(BUILD) not in run("readelf", "--dynamic", binary).stdout.replace(str(prefix), "")


def test_one_installation_never_takes_anothers_nsys_for_the_real_one(prefix):
    Path("links").mkdir()
    Path("links/nsys").symlink_to(prefix / "lib/accelkit/drop-ins/nsys")
    env = {"PATH": f"{DROP_INS}:{prefix}/lib/accelkit/drop-ins:links"}
    assert "only `stats`" in run("nsys", "profile", env=env, status=1, timeout=10).stderr
    Path("t.nsys-rep").write_text("NVIDIA Tegra Profiler Report 2025")
    message = run("links/nsys", "stats", "t.nsys-rep", env=env, status=1).stderr
    assert "PATH" in message and "only `stats`" not in message


def test_a_drop_in_passes_exported_functions_on():
    script = 'f() { echo kept; }; export -f f; "$0" -n bash -c f'
    assert run("bash", "-c", script, DROP_INS / "ishmrun").stdout == "kept\n"


def test_a_drop_in_that_was_copied_alone_says_so():
    shutil.copy(DROP_INS / "nsys", "nsys")
    assert "do not copy it alone" in run("./nsys", status=127).stderr


def test_the_deb_names_its_dependencies_and_follows_debians_layout():
    script = ROOT / "packaging/package.py"
    quick = {"DPKG_DEB_COMPRESSOR_TYPE": "none"}
    deb = run(sys.executable, "-B", script, "deb", BUILD, ".", env=quick).stdout.strip()
    depends = run("dpkg-deb", "--field", deb, "Depends").stdout
    assert "libhwloc" in depends and not re.search("oclgrind|llvm|mpi|opencl", depends)
    assert "liboclgrind" in run("dpkg-deb", "--field", deb, "Recommends").stdout
    listing = run("dpkg-deb", "--contents", deb).stdout
    assert re.fullmatch(r"((d|-)rw.r-.r-. root/root .* \./(usr/.*)?\n)+", listing)
    assert "man1/accelkit.1.gz" in listing and "zsh/vendor-completions/_accelkit" in listing
    run("dpkg-deb", "--extract", deb, "root")
    check_package(Path("root/usr"))


@pytest.mark.slow
def test_the_deb(home, package):
    run("apt-get", "install", "--simulate", package(".deb"))
    run("dpkg-deb", "--extract", package(".deb"), "root")
    check_package(home / "root/usr")
    check_installation(home / "root/usr")


def unpacked(tarball, folder):
    folder.mkdir()
    run("tar", "--extract", "--strip-components=1", "--file", tarball, "--directory", folder)
    return folder


@pytest.mark.slow
def test_the_tarball(home, package):
    prefix = unpacked(package(".tar.gz"), home / "prógram")
    check_package(prefix)
    check_installation(prefix)
    for name, path in re.findall(r"(\S+) => (\S+)", run("ldd", prefix / "bin/accelkit").stdout):
        assert re.match(r"lib(c|m|dl|rt|pthread)\.so", name) or path.startswith(str(prefix))
    job = ["cat", "/proc/self/maps", "/proc/self/environ"]
    seen = as_user(prefix / "bin/accelkit", "profile", "-o", "maps", "--", *job).stdout
    assert "libaccelkit_mpi.so" in seen and "bundled" not in seen


@pytest.mark.slow
def test_the_tarball_runs_in_a_root_that_has_only_glibc_2_28(home, package):
    def inside(*command):
        script = 'for d in proc sys dev; do mount --rbind /$d $d; done; exec chroot . "$@"'
        enter = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
        return run(*enter, "sh", "-ec", script, "sh", *command, env={"LD_BIND_NOW": "1"}).stdout

    unpacked(package(".tar.gz"), home / "opt")
    (sysroot,) = BUILD.glob("package/conda/*-conda-linux-gnu/sysroot")
    for folder in ("proc", "sys", "dev", "tmp", "lib64"):
        Path(folder).mkdir()
    for name in ("ld-linux-x86-64", "libc", "libdl", "libm", "libpthread", "librt"):
        shutil.copy(next(sysroot.glob(f"lib64/{name}.so.?")), "lib64")
    assert "release version 2.28" in inside("/lib64/libc.so.6")

    accelkit = "/opt/bin/accelkit"
    export = Export("t.sqlite")
    export.kernel("scale", 0, 1000)
    assert "scale" in inside("/opt/lib/accelkit/drop-ins/nsys", "stats", "t.sqlite")
    assert len(json.loads(inside(accelkit, "plan", "-n", "1", "-f", "json"))) == 1
    # The loader binds every symbol of the collectors that it preloads.
    collectors = [f"/{path}" for path in Path("opt/lib/accelkit").glob("*.so")]
    preload = ":".join(path for path in collectors if "oclgrind" not in path)
    Path("etc").mkdir()
    Path("etc/ld.so.preload").write_text(preload)
    assert "libaccelkit_cuda.so" in inside("/lib64/ld-linux-x86-64.so.2", "--list", accelkit)
    assert "accelkit" in inside(accelkit, "profile", "-o", "cap", "--", accelkit, "--version")


@pytest.mark.slow
def test_the_wheel(home, package):
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", "--no-index", package(".whl"))
    check_package(home / "venv")
    check_installation(home / "venv")
    run("venv/bin/pip", "uninstall", "--yes", "accelkit")
    assert [path for path in Path().glob("venv/**/*accelkit*/**/*") if path.is_file()] == []


@pytest.mark.slow
def test_pip_installs_from_a_git_url(home):
    """This builds the last commit, from nothing."""
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", "--no-cache-dir", f"git+{ROOT.as_uri()}", timeout=3600)
    check_installation(home / "venv")
