"""accelkit as a package has it, and where the collectors look for NVIDIA's libraries."""

import shutil
from pathlib import Path

from harness import LIBRARIES

CUDA_PLACES = ("CUDA_HOME", "CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX")


def place(library, path):
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(library, path)
    return path


def collector_in(prefix, name):
    """A copy of a collector, with none of NVIDIA's libraries beside it."""
    place(LIBRARIES / "libaccelkit_window.so", f"{prefix}/lib/accelkit/libaccelkit_window.so")
    file = f"libaccelkit_{name}.so"
    return place(LIBRARIES / file, f"{prefix}/lib/accelkit/{file}")
