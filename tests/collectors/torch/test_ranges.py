"""The ranges of a real PyTorch."""

from pathlib import Path

import pytest

from harness import LIBRARIES, profile, range_counts, rows, run

TRAIN = Path(__file__).with_name("train.py")
LOADER = "PyTorch:enumerate(DataLoader)#_{}DataLoaderIter.__next__"


def spans(name):
    return [
        (row["Start (ns)"], row["End (ns)"], row["TID"])
        for row in rows("range_list", "cap")
        if row["Name"] == name
    ]


def test_a_training_loop(torch_python):
    result = profile(torch_python, TRAIN)
    assert result.stdout == run(torch_python, TRAIN).stdout
    assert result.stdout.endswith(" False False\n")
    counts = range_counts("cap")
    expected = {
        "PyTorch:step": 5,
        "PyTorch:aten::linear": 10,
        "PyTorch:aten::tanh": 5,
        "PyTorch:TanhBackward0": 5,
        "PyTorch:aten::tanh_backward": 5,
        "PyTorch:Optimizer.step#SGD.step": 5,
        LOADER.format("SingleProcess"): 6,  # the last one finds the end
    }
    assert {name: counts.get(name) for name in expected} == expected
    assert counts["PyTorch:GC generation 2"] >= 1
    waits = spans(LOADER.format("SingleProcess"))
    assert all(end - start >= 10_000_000 for start, end, _ in waits[:5])
    for step, inner in zip(spans("PyTorch:step"), spans("PyTorch:TanhBackward0"), strict=True):
        assert step[0] < inner[0] < inner[1] < step[1]


def test_no_operators(torch_python):
    profile(torch_python, TRAIN, flags=["--no-operators"])
    assert {name for name in range_counts("cap") if "GC generation" not in name} == {
        "PyTorch:step",
        "PyTorch:Optimizer.step#SGD.step",
        "PyTorch:Optimizer.zero_grad#SGD.zero_grad",
        LOADER.format("SingleProcess"),
    }
    assert "PyTorch:GC generation 2" in range_counts("cap")


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_are_recorded_to_their_end(torch_python, method):
    result = profile(torch_python, TRAIN, method, env={"ACCELKIT_WRITE_IN_BATCHES": "1"})
    assert range_counts("cap")[LOADER.format("MultiProcessing")] == 6
    cosines = spans("PyTorch:aten::cos")
    assert len(cosines) == 10 and len({thread for *_, thread in cosines}) == 2
    assert "last 50 ms" not in result.stderr


def test_threads_and_ranges_that_do_not_nest(profile_script):
    profile_script("""
        import threading, time
        from torch.autograd.profiler import record_function

        def in_thread(function, *arguments):
            thread = threading.Thread(target=function, args=arguments)
            thread.start()
            thread.join()

        in_thread(torch.ones(1, requires_grad=True).sin().backward)

        outer, inner = record_function("outer").__enter__(), record_function("inner").__enter__()
        outer.__exit__(None, None, None)
        with record_function("later"):
            inner.__exit__(None, None, None)
            torch.ones(1).erf()

        in_thread(record_function("handed over").__enter__().__exit__, None, None, None)
        time.sleep(0.1)
        try:
            torch.ones(2, 3).mm(torch.ones(2, 3))
        except RuntimeError:
            torch.ones(1).exp()
    """)
    names = ["aten::sin", "SinBackward0", "outer", "inner", "later", "aten::erf", "handed over"]
    [sin], [backward], [outer], [inner], [later], [erf], [handed] = (
        spans(f"PyTorch:{name}") for name in names
    )
    [failed], [after] = spans("PyTorch:aten::mm"), spans("PyTorch:aten::exp")
    assert backward[2] != sin[2]
    assert inner[1] == outer[1] < later[0] < erf[0] < erf[1] < later[1]
    assert handed[1] + 100_000_000 <= failed[0] < failed[1] < after[0]


def test_operators_own_the_device_work_launched_inside_them(profile_script):
    # OpenCL stands in for CUDA: launches join ranges by thread and time, whatever their API.
    profile_script("""
        import ctypes
        from ctypes import byref, c_char_p, c_size_t, c_void_p as handle

        cl = ctypes.CDLL("libOpenCL.so.1")
        def create(what, *arguments):
            function = cl["clCreate" + what]
            function.restype = handle
            return handle(function(*arguments, None))

        platform, device = handle(), handle()
        cl.clGetPlatformIDs(1, byref(platform), None)
        cl.clGetDeviceIDs(platform, c_size_t(0xFFFFFFFF), 1, byref(device), None)
        context = create("Context", None, 1, byref(device), None, None)
        queue = create("CommandQueue", context, device, c_size_t(0))
        source = c_char_p(b"kernel void ahead() {} kernel void back() {}")
        program = create("ProgramWithSource", context, 1, byref(source), None)
        cl.clBuildProgram(program, 0, None, None, None, None)

        def launch(name, tensor):
            kernel, size = create("Kernel", program, name), byref(c_size_t(1))
            cl.clEnqueueNDRangeKernel(queue, kernel, 1, None, size, None, 0, None, None)
            return tensor.clone()

        class Offload(torch.autograd.Function):
            forward = staticmethod(lambda _, tensor: launch(b"ahead", tensor))
            backward = staticmethod(lambda _, tensor: launch(b"back", tensor))

        for _ in range(3):
            Offload.apply(torch.ones(1, requires_grad=True)).backward()
        cl.clFinish(queue)
    """)
    found = {row["Name"]: row["Instances"] for row in rows("kernels:nvtx-name", "cap")}
    assert found == {"Offload/ahead": 3, "OffloadBackward/back": 3}


def test_a_range_may_open_the_recording_window(torch_python):
    profile(torch_python, TRAIN, flags=["--trigger", "range:step@PyTorch"])
    counts = range_counts("cap")
    assert counts["PyTorch:step"] == counts["PyTorch:aten::tanh"] == 5
    assert "PyTorch:aten::cos" not in counts


def test_compiled_code(profile_script):
    result = profile_script("""
        import gc
        from torch._dynamo.utils import counters

        @torch.compile(backend="aot_eager", fullgraph=True)
        def model(x):
            return x.sin().sum()

        x = torch.zeros(4, requires_grad=True)
        model(x).backward()
        gc.set_threshold(1)
        for _ in range(3):
            model(x).backward()
        gc.set_threshold(700)
        print(x.grad.tolist(), counters["stats"]["unique_graphs"])
    """)
    assert result.stdout == "[4.0, 4.0, 4.0, 4.0] 1\n"
    assert range_counts("cap")["PyTorch:CompiledFunctionBackward"] == 4


def test_the_check_for_new_releases_reads_a_real_header(torch_python):
    script = f"""if True:
        import runpy, torch
        hook = runpy.run_path("{LIBRARIES}/python/accelkit_torch.py")["check_interface"].__globals__
        hook["NEWEST_KNOWN_RELEASE"] = (1, 0)
        matches = hook["has_expected_declarations"]
        def also_try_changes(header):
            changes = [("EndCallback end_;", "EndCallback end_; int more_;"), ("CUSTOM_CLASS,", "")]
            print([matches(header.replace(*change)) for change in changes], matches(header))
            return True
        hook["has_expected_declarations"] = also_try_changes
        hook["check_interface"](torch)
    """
    assert run(torch_python, "-B", "-c", script).stdout == "[False, False] True\n"


def test_every_call_of_a_long_loop(profile_script):
    profile_script("tensor = torch.ones(1)\nfor _ in range(100_000): tensor.neg_()")
    assert range_counts("cap")["PyTorch:aten::neg_"] == 100_000


def test_a_forked_worker_has_the_cuda_collector_flush(profile_script):
    Path("flush.c").write_text(
        '#include <stdio.h>\nvoid accelkit_cuda_flush(void) { dprintf(1, "flushed"); }'
    )
    run("cc", "-shared", "-fPIC", "flush.c", "-o", "libaccelkit_cuda.so")
    script = "import multiprocessing\nmultiprocessing.get_context('fork').Process().start()"
    double = {"CUDA_INJECTION64_PATH": str(Path("libaccelkit_cuda.so").resolve())}
    assert profile_script(script, env=double).stdout == "flushed"
