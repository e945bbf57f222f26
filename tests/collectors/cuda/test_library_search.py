import pytest

from harness import ROOT, kernel_counts
from installed import place

WHEELS = {12: "nvidia/cuda_cupti/lib", 13: "nvidia/cu13/lib"}


def finds(record, expected, loaded=None, **options):
    """Whether the collector took that copy of the double, which the program has not loaded."""
    record(
        f"""
        if {loaded is not None}:
            ctypes.CDLL("{loaded}")
        inject()
        load_cupti("{expected}")
        launch("seen")
        """,
        **options,
    )
    return kernel_counts("cap") == {"seen": 1}


@pytest.fixture
def any_library(cupti_double):
    return cupti_double.parents[1] / "libcuda.so.1"


@pytest.mark.parametrize("release", [12, 13])
def test_the_wheel_beside_a_python_package(record, cupti_double, any_library, release):
    package = place(any_library, "venv/site-packages/framework/_C.so")
    wheel = place(cupti_double, f"venv/site-packages/{WHEELS[release]}/{cupti_double.name}")
    assert finds(record, wheel, loaded=package)


@pytest.mark.parametrize("release", [12])
def test_the_toolkit_of_the_programs_runtime(record, cupti_double, any_library):
    runtime = place(any_library, "toolkit/lib64/libcudart.so.12")
    place(cupti_double, "toolkit/lib64/libcupti.so.13")
    expected = place(cupti_double, "toolkit/extras/CUPTI/lib64/libcupti.so.12")
    assert finds(record, expected, loaded=runtime)


def test_cuda_home(record, cupti_double, tmp_path):
    expected = place(cupti_double, "toolkit/lib64/libcupti.so.13")
    assert finds(record, expected, env={"CUDA_HOME": str(tmp_path / "toolkit")})


def test_the_toolkit_of_the_nvcc_on_path(record, cupti_double, tmp_path):
    place("/bin/true", "toolkit/bin/nvcc")
    expected = place(cupti_double, "toolkit/lib/libcupti.so.13")
    assert finds(record, expected, env={"PATH": f"/nowhere:{tmp_path}/toolkit/bin"})


def test_one_that_refuses_is_passed_over(record, cupti_double):
    older = place(cupti_double.parents[1] / "12/libcupti.so.12", "toolkit/lib/libcupti.so.12")
    record(f"""
        load_cupti().double_fail(b"cuptiSubscribe", 15)
        load_cupti("{older}")
        init()
        launch("seen")
    """)
    assert kernel_counts("cap") == {"seen": 1}


@pytest.mark.parametrize("chosen", ["/missing/libcupti.so.13", "libm.so.6"])
def test_no_libcupti(record, chosen):
    result = record("inject(); print('ran on')", env={"ACCELKIT_CUPTI": chosen})
    assert result.stdout == "ran on\n" and "no libcupti" in " ".join(result.stderr.split())


@pytest.mark.parametrize("release", [12, 13])
def test_the_real_library_without_a_driver(record, release):
    """Here the driver's double stands for one that CUPTI cannot use, even beside a real GPU."""
    real = ROOT / f"build/deps/cuda-{release}/{WHEELS[release]}/libcupti.so.{release}"
    result = record(
        "inject(); collector().accelkit_cuda_yield(); collector().accelkit_cuda_resume(); exit(5)",
        env={"ACCELKIT_CUPTI": str(real)},
        status=5,
    )
    assert "CUPTI did not start (CUPTI_ERROR_" in " ".join(result.stderr.split())
