"""What the ELF files of an installed tree ask of the machine that runs them."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

GLIBC_LIBRARY = re.compile(r"(lib(c|m|dl|rt|pthread)|ld-linux[\w-]*)\.so\.\d+")


@dataclass
class Elf:
    path: Path
    is_program: bool
    libraries: list[str]  # those that it needs, but for glibc's
    search_path: list[str]  # its RPATH or RUNPATH
    glibc_versions: set[str]  # such as 2.17, or ABI_DT_RELR


def output_of(*command: str | Path, folder: Path | None = None) -> str:
    return subprocess.check_output(
        command, text=True, cwd=folder, env={**os.environ, "LC_ALL": "C.UTF-8"}
    )


def read(path: Path) -> Elf:
    text = output_of("readelf", "--wide", "--segments", "--dynamic", "--version-info", path)
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", text)
    return Elf(
        path,
        is_program="program interpreter" in text,
        libraries=[name for name in needed if not GLIBC_LIBRARY.fullmatch(name)],
        search_path=[
            folder
            for folders in re.findall(r"\(R(?:UN)?PATH\).*?\[(.*)\]", text)
            for folder in folders.split(":")
        ],
        glibc_versions=set(re.findall(r"Name: GLIBC_(\S+)", text.partition("Version needs")[2])),
    )


def is_elf(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def files_in(tree: Path) -> list[Elf]:
    return [read(path) for path in sorted(tree.rglob("*")) if is_elf(path)]


def release(version: str) -> tuple[int, ...]:
    """For ordering glibc's versions. A named one is of no known release, so it comes last."""
    return tuple(map(int, version.split("."))) if version[0].isdigit() else (1000,)
