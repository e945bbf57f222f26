"""Makes an installed tree need only glibc, and prints the oldest release that will do.

usage: bundle.py TREE
"""

import os
import re
import shutil
import sys
from pathlib import Path

import elf
from checks import PYTHON_LIBRARY
from elf import output_of

BUNDLED = "lib/accelkit/bundled"


def libraries_of(program: Path) -> dict[str, Path]:
    """Those that the loader takes, by the names that it looks for."""
    found = {}
    for name, path in re.findall(r"(\S+) => (.+?)(?: \(0x\w+\))?\n", output_of("ldd", program)):
        if path == "not found":
            sys.exit(f"{program} needs {name}, which was not found")
        if not elf.GLIBC_LIBRARY.fullmatch(Path(name).name):
            found[name] = Path(path).resolve()
    return found


def own_name(library: str) -> str:
    """The loader takes one library of each name. In Python, ours must not be mistaken for another
    package's, nor another's for ours."""
    return library.replace(".so", "-accelkit.so", 1)


def uses_bundled(file: elf.Elf, tree: Path) -> bool:
    return (
        file.is_program or file.path.parent == tree / BUNDLED or file.path == tree / PYTHON_LIBRARY
    )


def set_search_path(file: elf.Elf, tree: Path) -> None:
    if file.search_path:
        output_of("patchelf", "--set-rpath", ".", file.path)  # only this wipes the old one's text
        output_of("patchelf", "--remove-rpath", file.path)
    if not file.libraries:
        return
    if uses_bundled(file, tree):
        # An RPATH comes before the user's LD_LIBRARY_PATH, and does not reach the profiled program.
        way = os.path.relpath(tree / BUNDLED, file.path.parent)
        output_of("patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/{way}", file.path)
        for name in file.libraries:
            output_of("patchelf", "--replace-needed", name, own_name(name), file.path)
    else:
        # A collector stands in the user's process, which must get none of the bundled libraries.
        output_of("patchelf", "--set-rpath", "$ORIGIN", file.path)


def bundle(tree: Path) -> list[Path]:
    """Returns the files that it copied."""
    originals: dict[str, Path] = {}
    for file in elf.files_in(tree):
        if uses_bundled(file, tree):
            originals |= libraries_of(file.path)
    bundled = tree / BUNDLED
    bundled.mkdir(parents=True)
    for name, original in originals.items():
        copy = shutil.copyfile(original, bundled / own_name(name))
        output_of("strip", "--strip-unneeded", copy)
        output_of("patchelf", "--set-soname", copy.name, copy)
    for file in elf.files_in(tree):
        set_search_path(file, tree)
    return list(originals.values())


if __name__ == "__main__":
    tree = Path(sys.argv[1]).resolve()
    bundle(tree)
    print(max((v for file in elf.files_in(tree) for v in file.glibc_versions), key=elf.release))
