import sys

import pytest

from harness import LIBRARIES, accelkit, kernel_counts, overview, run, table

COLLECTOR = LIBRARIES / "libaccelkit_cuda.so"


def warnings():
    result = accelkit("report", "cap")
    return " ".join((result.stdout + result.stderr).split())


def test_outside_profile_it_leaves_cupti_alone(cupti_double):
    script = "import gpu; print(gpu.init().double_is_as_new())"
    result = run(sys.executable, "-c", script, env={"CUDA_INJECTION64_PATH": str(COLLECTOR)})
    assert (result.stdout, result.stderr) == ("1\n", "")


def test_a_killed_job_keeps_its_work(record):
    record(
        """
        init()
        launch("early", times=20)
        call("cuLaunchKernel")
        time.sleep(2)
        os.kill(os.getpid(), 9)
        """,
        status=-9,
    )
    assert kernel_counts("cap") == {"early": 20}
    assert "1 process that did not exit normally" in accelkit("report", "cap").stderr
    assert sorted(table("calls", ["Num Calls"], "cap")) == [(1,), (20,)]
    assert "Double A" in overview("devices", "cap")[0]["Device"]


def test_forked_and_spawned_workers(record):
    record("""
        import multiprocessing

        def worker(name):
            init()
            launch(name, times=3)
            collector().accelkit_cuda_flush()  # a forked one skips its exit handlers

        if __name__ == "__main__":
            collector()
            for method in ("fork", "spawn"):
                process = multiprocessing.get_context(method).Process(target=worker, args=[method])
                process.start()
                process.join()
            worker("parent")
    """)
    assert kernel_counts("cap") == {"fork": 3, "spawn": 3, "parent": 3}
    assert accelkit("report", "cap").stderr == ""
    assert len(set(table("launches", ["PID"], "cap"))) == 3
    assert len(overview("devices", "cap")) == 1


def test_a_child_forked_later_repeats_nothing_and_does_not_wait(record):
    result = record("""
        init()
        launch("once", times=5)
        start = time.monotonic()
        if os.fork() == 0:
            collector().accelkit_cuda_flush()
            collector().accelkit_cuda_yield()
            raise SystemExit
        print(os.wait()[1], time.monotonic() - start < 4)
    """)
    assert result.stdout == "0 True\n"
    assert kernel_counts("cap") == {"once": 5}
    assert "CUPTI" not in warnings() and "profiler" not in warnings()


def test_a_device_reset_flushes(record):
    record("""
        init()
        launch("before")
        call("cudaDeviceReset_v3020")
        os._exit(0)
    """)
    assert kernel_counts("cap") == {"before": 1}


def test_a_stuck_cupti_does_not_hang_the_exit(record):
    record("init().double_get_stuck(); raise SystemExit(7)", status=7, timeout=30)
    assert "did not hand them over" in warnings()


def test_cupti_giving_up_is_reported(record):
    record("init().double_give_up()")
    assert "CUPTI gave up with CUPTI_ERROR_OUT_OF_MEMORY" in warnings()


def test_another_profiler_keeps_cupti(record):
    result = record("""
        load_cupti().double_subscribe_another()
        init()
        launch("unseen")
        print("ran on")
    """)
    assert result.stdout == "ran on\n" and "another profiler holds CUPTI" in warnings()


@pytest.mark.parametrize(
    "function, said",
    [
        ("cuptiActivityRegisterCallbacks", "CUDA work is not recorded: CUPTI_ERROR_NOT_SUPPORTED"),
        ("cuptiActivityEnable", "CUDA kernels are not recorded: CUPTI_ERROR_NOT_SUPPORTED"),
        ("cuptiActivityConfigureUnifiedMemoryCounter", "page faults are not recorded"),
    ],
)
def test_a_refusal_is_explained(record, function, said):
    record(f"""
        load_cupti().double_fail(b"{function}", 27)
        init()
        allocate(MANAGED, 0x1000, 10)
    """)
    assert said in warnings()


def test_unified_memory_is_not_mentioned_to_a_program_without_it(record):
    record("""
        load_cupti().double_fail(b"cuptiActivityConfigureUnifiedMemoryCounter", 28)
        init()
        launch("plain")
    """)
    assert kernel_counts("cap") == {"plain": 1} and "not recorded" not in warnings()


def test_yielding_leaves_cupti_as_new_and_resuming_waits_for_it(record):
    result = record("""
        cupti = init()
        launch("before")
        collector().accelkit_cuda_yield()
        print(cupti.double_is_as_new(), cupti.double_subscribe_another())
        launch("theirs")
        collector().accelkit_cuda_resume()
        launch("still_theirs")
        cupti.cuptiUnsubscribe(None)
        collector().accelkit_cuda_resume()
        launch("after")
    """)
    assert result.stdout == "1 0\n"
    assert kernel_counts("cap") == {"before": 1, "after": 1}
    assert "a profiler of its own" in warnings() and "recorded again" in warnings()


def test_a_buffer_that_the_other_profiler_lent_is_read_but_not_freed(record):
    record("""
        cupti = init()
        collector().accelkit_cuda_yield()
        cupti.double_leave_buffer()
        collector().accelkit_cuda_resume()
        launch("after")
    """)
    assert kernel_counts("cap") == {"after": 1}


def test_yielding_before_cuda_starts(record):
    result = record("""
        collector().accelkit_cuda_yield()
        print(init().double_is_as_new())
        launch("theirs")
        collector().accelkit_cuda_resume()
        launch("after")
    """)
    assert result.stdout == "1\n" and kernel_counts("cap") == {"after": 1}
    assert "a profiler of its own" in warnings()


WINDOWS = """
    init()
    allocate(DEVICE, 0x1000, 777)
    launch("outside")
    for start, stop in [("cudaProfilerStart_v4000", "cudaProfilerStop_v4000"),
                        ("cuProfilerStart", "cuProfilerStop")]:
        call(start)
        call(start)
        launch("inside", times=2)
        call(stop)
        launch("outside")
        fill(1)
"""


def test_recording_between_profiler_start_and_stop(record):
    record(WINDOWS, flags=["--trigger", "api"])
    assert table("work", ["Operation", "Instances"], "cap") == [("inside", 4)]
    assert ("cudaLaunchKernel", 4) in table("calls", ["Name", "Num Calls"], "cap")
    assert overview("devices", "cap")[0]["Peak memory (B)"] == 777


def test_profiler_start_and_stop_do_nothing_unasked(record):
    record(WINDOWS)
    assert kernel_counts("cap") == {"inside": 4, "outside": 3}
