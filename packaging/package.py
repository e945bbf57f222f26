"""Checks a finished build, and writes its packages into a folder.

usage: package.py deb|portable BUILD FOLDER
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import checks
import deb
import licences
import portable
from bundle import bundle
from elf import output_of


def setting(build: Path, name: str) -> str:
    values = re.findall(rf"^{name}:\w+=(.*)", (build / "CMakeCache.txt").read_text(), re.MULTILINE)
    return str(values[0])


def require(problems: list[str]) -> None:
    if problems:
        sys.exit("\n  ".join(["No package was written:", *problems]))


def install(build: Path, tree: Path) -> None:
    cmake = setting(build, "CMAKE_COMMAND")
    output_of(cmake, "--install", build, "--component", "shipped", "--strip", "--prefix", tree)
    require(checks.missing_parts(tree))
    licences.add_from_debian(licences.FROM_DEBIAN_IN_BOTH, tree)


def identity(build: Path) -> tuple[str, str]:
    return setting(build, "CMAKE_PROJECT_VERSION"), setting(build, "CMAKE_PROJECT_DESCRIPTION")


def make_deb(build: Path, work: Path) -> list[Path]:
    tree = work / "root/usr"
    install(build, tree)
    licences.add_from_debian(licences.FROM_DEBIAN, tree)
    require(checks.foreign_search_paths(tree))
    return [deb.write(tree.parent, *identity(build), work)]


def make_portable(build: Path, work: Path) -> list[Path]:
    tree = work / "tree"
    install(build, tree)
    bundled = bundle(tree)
    require(checks.unportable_needs(tree) + checks.foreign_search_paths(tree))
    conda = Path(setting(build, "CMAKE_COMMAND")).resolve().parents[1]
    licences.add_from_conda(conda, bundled, tree)
    version, summary = identity(build)
    return [
        portable.write_tarball(tree, version, work),
        portable.write_wheel(tree, version, summary, work),
    ]


def main() -> None:
    kinds = {"deb": make_deb, "portable": make_portable}
    if len(sys.argv) != 4 or sys.argv[1] not in kinds:
        sys.exit(__doc__)
    build, folder = Path(sys.argv[2]).resolve(), Path(sys.argv[3])
    os.umask(0o022)  # every user may read what is installed
    with tempfile.TemporaryDirectory() as work:
        try:
            packages = kinds[sys.argv[1]](build, Path(work))
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"No package was written: {error}")
        folder.mkdir(parents=True, exist_ok=True)
        for package in packages:
            print(shutil.move(package, folder / package.name))


if __name__ == "__main__":
    main()
