import textwrap
from pathlib import Path

import pytest

from harness import profile


@pytest.fixture
def torch_python(torch_python, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    return torch_python


@pytest.fixture
def profile_script(torch_python):
    def write_and_profile(source, **options):
        Path("script.py").write_text("import torch\n" + textwrap.dedent(source))
        return profile(torch_python, "script.py", **options)

    return write_and_profile
