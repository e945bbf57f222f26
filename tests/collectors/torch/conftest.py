import os
import textwrap
from pathlib import Path

import pytest

from harness import profile


@pytest.fixture
def torch_python(monkeypatch):
    if not os.environ.get("TORCH_PYTHON"):
        pytest.skip("set TORCH_PYTHON to a Python that has PyTorch; see scripts/get-torch")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    return os.environ["TORCH_PYTHON"]


@pytest.fixture
def profile_script(torch_python):
    def write_and_profile(source, **options):
        Path("script.py").write_text("import torch\n" + textwrap.dedent(source))
        return profile(torch_python, "script.py", **options)

    return write_and_profile
