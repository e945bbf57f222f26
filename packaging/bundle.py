"""Makes an installed tree need only glibc, and prints the oldest release that will do.

usage: bundle.py TREE
"""

import os
import re
import shutil
import sys
from pathlib import Path

import elf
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


def set_search_path(file: elf.Elf, bundled: Path) -> None:
    if file.search_path:
        output_of("patchelf", "--set-rpath", ".", file.path)  # only this wipes the old one's text
        output_of("patchelf", "--remove-rpath", file.path)
    if not file.libraries:
        return
    if file.is_program or file.path.parent == bundled:
        # An RPATH comes before the user's LD_LIBRARY_PATH, and does not reach the profiled program.
        way = os.path.relpath(bundled, file.path.parent)
        output_of("patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/{way}", file.path)
    else:
        # A collector stands in the user's process, which must get none of the bundled libraries.
        output_of("patchelf", "--set-rpath", "$ORIGIN", file.path)


def bundle(tree: Path) -> list[Path]:
    """Returns the files that it copied."""
    originals: dict[str, Path] = {}
    for file in elf.files_in(tree):
        if file.is_program:
            originals |= libraries_of(file.path)
    bundled = tree / BUNDLED
    bundled.mkdir(parents=True)
    for name, original in originals.items():
        shutil.copyfile(original, bundled / name)
        output_of("strip", "--strip-unneeded", bundled / name)
    for file in elf.files_in(tree):
        set_search_path(file, bundled)
    return list(originals.values())


if __name__ == "__main__":
    tree = Path(sys.argv[1]).resolve()
    bundle(tree)
    print(max((v for file in elf.files_in(tree) for v in file.glibc_versions), key=elf.release))
