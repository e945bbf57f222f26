import sys
import textwrap
from pathlib import Path

import pytest

from harness import BUILD, profile
from installed import CUDA_PLACES

DOUBLES = BUILD / "tests/programs/sanitizer"


@pytest.fixture
def release():
    """Of the headers that the double has. A test overrides this to get both."""
    return "13.0"


@pytest.fixture
def double(release, monkeypatch):
    path = DOUBLES / release / "libsanitizer-public.so"
    if not path.exists():
        pytest.skip("the double was not built, for lack of nvcc or NVIDIA's wheels")
    monkeypatch.setenv("SANITIZER_DOUBLE", str(path))
    monkeypatch.setenv("DRIVER_DOUBLE", str(DOUBLES / "../cuda/libcuda.so.1"))
    monkeypatch.setenv("CUBINS", str(DOUBLES))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    for name in ("ACCELKIT_SANITIZER", *CUDA_PLACES):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(DOUBLES.parent / "cuda"))  # the driver's double
    return path


@pytest.fixture
def record(double):
    """Profiles a script that has device.py's names."""

    def write_and_profile(source, tool="memory", flags=(), python=sys.executable, **options):
        Path("job.py").write_text("import os\nfrom device import *\n" + textwrap.dedent(source))
        flags = ["--force", "-q", "-d", "nvc", "-t", tool, *flags]
        return profile(python, "job.py", flags=flags, **options)

    return write_and_profile
