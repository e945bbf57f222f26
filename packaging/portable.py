"""The tarball and the wheel, which hold the same tree."""

import os
import platform
import shutil
import sys
import tempfile
from pathlib import Path

from checks import GLIBC, PYTHON_FOLDER
from elf import output_of


def write_tarball(tree: Path, version: str, folder: Path) -> Path:
    top = f"accelkit-{version}"
    archive = folder / f"{top}-linux-{platform.machine()}.tar.gz"
    options = ["--gzip", "--sort=name", "--owner=0", "--group=0", f"--transform=s,^\\.,{top},"]
    output_of("tar", "--create", *options, "--file", archive, "--directory", tree, ".")
    return archive


def write_wheel(tree: Path, version: str, summary: str, folder: Path) -> Path:
    """Installers copy a wheel's data to their prefix, so bin/accelkit starts no Python."""
    name = f"accelkit-{version}"
    tag = f"py3-none-manylinux_{GLIBC.replace('.', '_')}_{platform.machine()}"
    with tempfile.TemporaryDirectory() as root:
        shutil.copytree(tree, Path(root, f"{name}.data/data"))
        Path(root, f"{name}.data/data", PYTHON_FOLDER, "accelkit").rename(Path(root, "accelkit"))
        os.removedirs(Path(root, f"{name}.data/data", PYTHON_FOLDER))
        about = Path(root, f"{name}.dist-info")
        about.mkdir()
        (about / "METADATA").write_text(
            f"Metadata-Version: 2.1\nName: accelkit\nVersion: {version}\nSummary: {summary}\n"
        )
        (about / "WHEEL").write_text(
            f"Wheel-Version: 1.0\nGenerator: accelkit\nRoot-Is-Purelib: false\nTag: {tag}\n"
        )
        output_of(sys.executable, "-m", "wheel", "pack", "--dest-dir", folder, root)
    return folder / f"{name}-{tag}.whl"
