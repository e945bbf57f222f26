"""Packaging refuses a tree that would not run elsewhere."""

import sys
from pathlib import Path

import pytest

from harness import BUILD, ROOT, run

PLUGIN = "lib/accelkit/libaccelkit_oclgrind.so"


@pytest.fixture
def tree():
    for folder in ("tree/bin", "tree/lib/accelkit", "system"):
        Path(folder).mkdir(parents=True)
    return Path("tree").absolute()


def library(path, source="int answer(void) { return 42; }", *flags):
    run("cc", "-shared", "-fPIC", "-o", path, "-xc", "-", "-Lsystem", *flags, input=source)


def user_of(name, path, *flags):
    library(f"system/lib{name}.so")
    library(path, "int answer(void); int f(void) { return answer(); }", f"-l{name}", *flags)


def test_a_symbol_of_a_newer_glibc_is_refused(tree, module):
    library(tree / "old.so", "int getpid(void); int f(void) { return getpid(); }")
    library(tree / "edge.so", "int thrd_yield(void); int f(void) { return thrd_yield(); }")
    library(tree / "new", "int gettid(void); int f(void) { return gettid(); }")
    assert "2.28" in module("elf").read(tree / "edge.so").glibc_versions
    assert module("checks").unportable_needs(tree) == [
        "new needs GLIBC_2.30, and may need no more than GLIBC_2.28"
    ]


def test_versions_are_ordered_as_numbers_and_named_ones_come_last(module):
    versions = ["2.2.5", "2.3", "2.28", "2.100", "ABI_DT_RELR"]
    assert sorted(reversed(versions), key=module("elf").release) == versions


def test_a_library_must_be_where_its_user_looks_for_it(tree, module):
    problem = ["a.so needs libother.so, which is neither bundled nor glibc's"]
    user_of("other", tree / "a.so", "-Wl,-rpath,$ORIGIN/lib:$ORIGIN/../system")
    assert module("checks").unportable_needs(tree) == problem
    library(tree / "libother.so")
    assert module("checks").unportable_needs(tree) == problem
    library(tree / "lib/libother.so")
    assert module("checks").unportable_needs(tree) == []


def test_only_the_plugin_may_need_oclgrind(tree, module):
    user_of("oclgrind", tree / PLUGIN)
    assert module("checks").unportable_needs(tree) == []
    user_of("oclgrind", tree / "a.so")
    user_of("other", tree / PLUGIN)
    assert len(module("checks").unportable_needs(tree)) == 2


@pytest.mark.parametrize("folder", ["/build/lib", "$ORIGIN/../..", "lib", ""])
@pytest.mark.parametrize("tag", ["--enable-new-dtags", "--disable-new-dtags"])
def test_a_search_path_must_stay_inside(tree, module, folder, tag):
    library(tree / "a.so", "int a;", f"-Wl,{tag},-rpath,$ORIGIN/lib:{folder}")
    assert module("checks").foreign_search_paths(tree) == [
        f"a.so looks for libraries in '{folder}', outside the package"
    ]


def test_a_bundled_program_runs_without_its_libraries_whatever_the_library_path(tree):
    system = Path("system").absolute()
    user_of("inner", system / "libouter.so", f"-Wl,-rpath,{system}")
    source = "int f(void); int main(void) { return f(); }"
    flags = ["-Lsystem", "-louter", f"-Wl,-rpath,{system}"]
    run("cc", "-o", tree / "bin/app", "-xc", "-", *flags, input=source)
    run(sys.executable, "-B", ROOT / "packaging/bundle.py", tree)

    (system / "libouter.so").unlink()
    library(system / "libinner.so", "int answer(void) { return 1; }")
    run(tree.rename("moved here") / "bin/app", status=42, env={"LD_LIBRARY_PATH": str(system)})


def test_a_missing_collector_stops_the_package(tree):
    Path("project").mkdir()
    Path("project/CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(accelkit LANGUAGES NONE)\n"
        "install(FILES CMakeLists.txt DESTINATION lib/accelkit RENAME libaccelkit_nvtx.so\n"
        "  COMPONENT shipped)\n"
    )
    run("cmake", "-G", "Ninja", "-S", "project", "-B", "build")
    for kind in ("deb", "portable"):
        script = ROOT / "packaging/package.py"
        message = run(sys.executable, "-B", script, kind, "build", "out", status=1).stderr
        for name in ("cuda", "mpi", "oclgrind", "opencl", "sanitizer", "torch"):
            assert f"libaccelkit_{name}.so is missing" in message
        assert "nvtx" not in message and not Path("out").exists()


def test_one_message_names_every_missing_library():
    only_here = [f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("INCLUDE", "PACKAGE")]
    command = ["cmake", "-G", "Ninja", "-S", ROOT, "-B", "build", "-DCMAKE_FIND_ROOT_PATH=/absent"]
    message = run(*command, *only_here, status=1, env={"PKG_CONFIG_LIBDIR": "/absent"}).stderr
    assert message.count("CMake Error") == 1
    for name in ("Eigen", "fmt", "hwloc", "simdjson", "SQLite", "toml++", "utf8proc", "zlib"):
        assert f"  {name}" in message
    assert "scripts/install-packages" in message and "environment.yml" in message


def test_the_wheels_module_takes_only_its_own_libraries(tree, module, export):
    run("cmake", "--install", BUILD / "src/python", "--strip", "--prefix", tree)
    run(sys.executable, "-B", ROOT / "packaging/bundle.py", tree)
    wheel = module("portable").write_wheel(tree, "1.0", "A test", Path())
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    run(sys.executable, "-m", "pip", "--python", "venv", "install", "--no-index", wheel)
    export.kernel("scale", 0, 1000)
    script = f"""import accelkit, sqlite3
assert accelkit.load("{export}").query("select name from work").num_rows == 1
print(open("/proc/self/maps").read())"""
    maps = run("venv/bin/python", "-c", script).stdout
    assert "venv/lib/accelkit/bundled/libstdc++-accelkit.so" in maps
    assert "libstdc++.so" not in maps
