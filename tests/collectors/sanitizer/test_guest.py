"""The collector neither holds the program up nor fails it, and says what it missed."""

import signal
from pathlib import Path

import pytest

from observed import accesses_by_launch, rules, sums, warnings

START = "init(); allocate(A, 4096); read = access(READ, A, 3)\n"


def test_no_launch_waits_however_many_are_unread(record):
    result = record(
        START + "for index in range(600): allocate(B + 8192 * index, 8192)\n"
        "launch('plain', read, times=200); launch('plain', read, stream=1, times=200)\n"
        "for _ in range(100): launch_graph(kernel('plain', read))\n"
        "print(double.double_waits())"
    )
    assert result.stdout == "0\n"
    assert sums(["Loads"]) == {("plain", 0): (500 * 3,)}
    assert warnings() == ""


@pytest.mark.parametrize("release", ["13.0", "13.4"])
@pytest.mark.parametrize(
    ("step", "kept"),
    [
        ("synchronize(stream=1)", [1]),
        ("synchronize()", [1, 2]),
        ("double.double_destroy_stream(0, 2)", [2]),
        ("double.double_destroy_context(1)", [3]),
    ],
)
def test_a_killed_program_keeps_what_it_waited_for(record, step, kept):
    record(
        f"""
        init()
        load_module(2, device=1)
        launch("plain", access(READ, A, 1), stream=1)
        launch("plain", access(READ, A, 2), stream=2)
        launch("plain", access(READ, A, 3), stream=1, module=2, device=1)
        {step}
        os.kill(os.getpid(), 9)
        """,
        status=-signal.SIGKILL,
    )
    assert accesses_by_launch() == kept


@pytest.mark.parametrize("release", ["13.0", "13.4"])
def test_the_end_of_a_default_stream_which_has_only_a_handle(record):
    record(START + "launch('plain', read); double.double_destroy_stream(0, 0)")
    assert accesses_by_launch() == [3]


def test_a_wait_of_the_drivers_own_inside_a_launch_reads_nothing(record):
    record(START + "launch('plain', read, stream=1); launch('plain', read, waits=True)")
    assert accesses_by_launch() == [3, 3]


@pytest.mark.parametrize("then", ["", "double.double_destroy_context(0); os._exit(0)"])
def test_a_launch_that_fails_loses_none_before_it(record, then):
    record(f"{START}launch('plain', read); launch('plain', read, fails=True)\n{then}")
    assert accesses_by_launch() == [3, 0]


def test_modules_and_contexts_come_and_go(record):
    record("""
        init("sm_90")
        allocate(A, 4096)
        launch("plain", access(READ, A, 1))
        double.double_unload_module(1)
        launch("plain", access(READ, A, 2))
        double.double_destroy_context(0)
        load_module(1)
        allocate(A, 4096)
        launch("plain", access(READ, A, 3))
    """)
    assert accesses_by_launch() == [1, None, 3]
    assert sums(["Loads"]) == {("plain", 0): (1,), ("plain", 1): (3,)}


def test_threads_that_share_a_stream_or_have_their_own(record):
    record("""
        from concurrent.futures import ThreadPoolExecutor
        init()
        def work(index):
            allocate(A + 4096 * index, 4096)
            for count in range(100):
                launch("plain", access(READ, A + 4096 * index, 2), stream=index // 2)
                if count % 45 == index: synchronize()
        list(ThreadPoolExecutor(4).map(work, range(4)))
    """)
    assert list(sums(["Launches", "Loads"]).values()) == [(100, 200)] * 4


def test_a_forked_child_repeats_nothing(record):
    record(START + "launch('plain', read)\nif os.fork(): os.wait()")
    assert accesses_by_launch() == [3]
    assert len(list(Path("cap").glob("*/sanitizer-*"))) == 1


@pytest.mark.parametrize(
    ("function", "warning"),
    [
        ("sanitizerAddPatches", "could not be patched"),
        ("accelkit_access", "could not be patched"),
        ("sanitizerPatchModule", "could not be patched"),
        ("sanitizerAlloc", "could not be set up"),
        ("sanitizerMemset", "could not be set up"),
        ("sanitizerMemcpyHostToDeviceAsync", "could not be set up"),
        ("sanitizerSetLaunchCallbackData", "could not be set up"),
        ("sanitizerMemcpyDeviceToHost", "could not be read back"),
    ],
)
def test_a_failure_makes_a_launch_not_observed_and_the_next_may_work(record, function, warning):
    record(f"""
        fail("{function}")
        init()
        allocate(A, 1 << 20)
        allocate(B, 4096)
        launch("plain", access(READ, A))
        synchronize()
        fail("{function}", False)
        load_module(2)
        launch("plain", access(READ, B, 5), module=2)
    """)
    assert accesses_by_launch() == [None, 5]
    assert warning in warnings() and "SANITIZER_ERROR_UNKNOWN" in warnings()
    assert "unused-allocation" not in rules()


def test_a_library_too_old_for_bulk_copies_matters_only_to_kernels_with_them(record):
    record("fail('accelkit_bulk_load'); init(); launch('async_copy'); launch('bulk_reduction')")
    assert list(sums()) == [("bulk_reduction", None)]


def test_with_no_memory_for_a_trace_accesses_are_still_counted(record):
    record("fail('sanitizerAllocHost');" + START + "launch('plain', read)", tool="mem_trace")
    assert accesses_by_launch() == [3] and "lacks 3." in warnings("mem_trace")


@pytest.mark.parametrize(
    "cubin", ["b''", "b'no ELF' * 100", "path_of('sm_90').read_bytes()[:9000]"]
)
def test_code_that_cannot_be_read_is_counted_but_not_trusted_to_be_all(record, cubin):
    record(f"init({cubin}); launch('plain', access(READ, A))")
    assert sums(["Loads"]) == {("plain", None): (32,)}
    assert "could not be searched" in warnings()
