"""A script that starts one of PyTorch's profilers gets its way."""

import pytest

from harness import range_counts, run


@pytest.fixture
def cuda_collector(tmp_path):
    """Stands in for the CUDA collector, which does nothing without a GPU, and prints its calls."""
    library = tmp_path / "libaccelkit_cuda.so"
    source = """
        #include <unistd.h>
        void accelkit_cuda_yield(void) { write(1, "yield\\n", 6); }
        void accelkit_cuda_resume(void) { write(1, "resume\\n", 7); }
    """
    run("cc", "-shared", "-fPIC", "-o", library, "-xc", "-", input=source)
    return {"STAND_IN": str(library), "PYTHONUNBUFFERED": "1"}


def test_torch_profiler(profile_script, cuda_collector):
    result = profile_script(
        """
        import os
        os.environ["CUDA_INJECTION64_PATH"] = os.environ["STAND_IN"]
        x, cpu = torch.ones(1), [torch.profiler.ProfilerActivity.CPU]

        def show(profiler):
            print(sum(event.name == "aten::sin" for event in profiler.events()))

        with torch.autograd.profiler.record_function("around"):
            with torch.profiler.profile(activities=cpu) as profiler:
                x.sin()
            show(profiler)
            x.cos()

        schedule = torch.profiler.schedule(wait=1, warmup=1, active=2, repeat=2)
        with torch.profiler.profile(activities=cpu, schedule=schedule, on_trace_ready=show) as p:
            for _ in range(9):
                x.sin()
                p.step()
        """,
        env=cuda_collector,
    )
    assert " ".join(result.stdout.split()) == "yield resume 1 yield resume 2 yield resume 2"
    assert result.stderr.count("The program ran torch.profiler") == 1
    counts = range_counts("cap")
    assert counts["PyTorch:yielded to torch.profiler"] == 3
    assert counts["PyTorch:aten::sin"] == 3  # the steps that its schedule left alone
    assert counts["PyTorch:aten::cos"] == counts["PyTorch:around"] == 1


def test_an_emitter_leaves_cuda_recorded_and_may_fail(profile_script, cuda_collector):
    result = profile_script(
        """
        import os
        os.environ["CUDA_INJECTION64_PATH"] = os.environ["STAND_IN"]
        x = torch.ones(1)
        try:
            with torch.autograd.profiler.emit_itt():
                x.sin()
        except RuntimeError:
            assert not torch.profiler.itt.is_available()
        x.cos()
        """,
        env=cuda_collector,
    )
    assert result.stdout == "" and "The program ran emit_nvtx or emit_itt" in result.stderr
    counts = range_counts("cap")
    assert counts["PyTorch:aten::cos"] == 1 and "PyTorch:aten::sin" not in counts
