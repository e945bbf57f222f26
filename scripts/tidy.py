"""Runs clang-tidy on the given files, but for those that have passed as they now are.

A pass is remembered under a hash of all that decides it: clang-tidy's release and settings, the
compile command, and the content of every file that the build read to compile it. The hash holds no
path of the checkout, so a fresh clone on the same machine checks only what differs.
"""

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
PASSES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "accelkit-tidy"

Command = dict[str, str]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def compile_commands() -> list[Command]:
    """Clang cannot read GCC's precompiled headers, and without them a missing #include shows."""
    text = (BUILD / "compile_commands.json").read_text()
    commands: list[Command] = json.loads(re.sub(r" -include \S*cmake_pch.hxx", "", text))
    return commands


def inputs_by_object() -> dict[str, list[str]]:
    """The source and headers of each object file, as the compiler reported them to Ninja."""
    blocks = output_of("ninja", "-C", BUILD, "-t", "deps").strip().split("\n\n")
    lists = ([line.strip() for line in block.splitlines()] for block in blocks)
    return {title.partition(": ")[0]: inputs for title, *inputs in lists}


@functools.cache
def content_hash(path: str) -> str:
    return hashlib.sha256((BUILD / path).read_bytes()).hexdigest()


def pass_marker(commands: list[Command], inputs: dict[str, list[str]], settings: str) -> Path:
    parts = [settings]
    for command in commands:
        parts.append(command["command"].replace(str(ROOT), ""))
        target = re.findall(r" -o (\S+)", command["command"])[0]
        parts += sorted(content_hash(path) for path in inputs[target] if "cmake_pch" not in path)
    return PASSES / hashlib.sha256("\n".join(parts).encode()).hexdigest()


def check(source: Path, marker: Path) -> bool:
    command = [TIDY, "-p", str(BUILD / "tidy"), "--quiet", "--extra-arg=-Wno-error", str(source)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode == 0:
        marker.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    commands = compile_commands()
    for folder in (BUILD / "tidy", PASSES):
        folder.mkdir(parents=True, exist_ok=True)
    (BUILD / "tidy/compile_commands.json").write_text(json.dumps(commands))
    settings = output_of(TIDY, "--version").partition("Host CPU")[0]
    settings += (ROOT / ".clang-tidy").read_text() + Path(__file__).read_text()
    inputs = inputs_by_object()

    markers = {}
    for source in (ROOT / name for name in sys.argv[1:]):
        own = [command for command in commands if command["file"] == str(source)]
        if not own:
            sys.exit(f"{source} is not in the build, so clang-tidy cannot check it")
        markers[source] = pass_marker(own, inputs, settings)
    changed = {source: marker for source, marker in markers.items() if not marker.exists()}
    print(f"clang-tidy: {len(changed)} of {len(markers)} files have not passed yet", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(check, changed, changed.values()))) else 1


if __name__ == "__main__":
    sys.exit(main())
