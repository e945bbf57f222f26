"""Tunes three of Kernel Tuner's OpenCL examples with both tools, from cold caches.

usage: kernel_tuning.py EXAMPLES [NAME...]

EXAMPLES is the folder examples/opencl of Kernel Tuner's source. Run this with the Python that
scripts/get-kernel-tuner prints. Both tools get the same kernel, space, inputs and right answer, and
keep their default settings, except that searches get a time limit. The problems are made
smaller, so that a CPU can sweep them.
"""

import csv
import json
import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from measure import ACCELKIT, print_header, print_row, run

TOLERANCE = 1e-3
CAP_SECONDS = 1800
# A search gets this share of the time of Kernel Tuner's sweep.
SHARE_FOR_SEARCH = 0.45
SEEDS = 5
# This is Kernel Tuner's best strategy for few trials, on the spaces of docs/performance.md.
PEER_STRATEGY = "simulated_annealing"
# The best time is sought among the winners, and among this many leaders of each tool's sweep.
LEADERS = 5
JUDGING_ROUNDS = 200

Configuration = dict[str, int]
Array = Any


@dataclass(frozen=True)
class Problem:
    """The kernel's first argument is its output, and the inputs follow."""

    sizes_in_source: dict[str, str]
    width: int
    height: int
    space: dict[str, list[int]]
    input_shapes: list[tuple[int, int]]
    answer: Callable[..., Array]
    constraints: list[str] = field(default_factory=list)

    def divisors(self, axis: str) -> list[str]:
        return [name for name in self.space if name.endswith(axis)]


def convolved(image: Array, weights: Array) -> Array:
    windows = np.lib.stride_tricks.sliding_window_view(image, weights.shape)
    return np.einsum("yxij,ij->yx", windows, weights)


def smoothed(old: Array) -> Array:
    new = np.zeros_like(old)
    sides = old[1:-1, :-2] + old[1:-1, 2:] + old[:-2, 1:-1] + old[2:, 1:-1]
    new[1:-1, 1:-1] = (old[1:-1, 1:-1] + sides) / 5
    return new


def doublings(first: int, count: int) -> list[int]:
    return [first << power for power in range(count)]


PROBLEMS = {
    "matmul": Problem(
        {"4096": "512"},
        512,
        512,
        {
            "block_size_x": doublings(16, 3),
            "block_size_y": doublings(1, 6),
            "tile_size_x": doublings(1, 4),
            "tile_size_y": doublings(1, 4),
        },
        [(512, 512), (512, 512)],
        np.matmul,
        # The second leaves out a configuration that crashes PoCL, and the peer with it.
        [
            "block_size_x == block_size_y * tile_size_y",
            "block_size_x * block_size_y * tile_size_x < 16384",
        ],
    ),
    "stencil": Problem(
        {},
        4096,
        2048,
        {"block_size_x": list(range(32, 257, 32)), "block_size_y": doublings(1, 6)},
        [(2048, 4096)],
        smoothed,
        ["block_size_x * block_size_y <= 4096"],
    ),
    "convolution": Problem(
        {"4096": "1024", " 17": " 7"},
        1024,
        1024,
        {
            "block_size_x": doublings(16, 4),
            "block_size_y": doublings(1, 3),
            "tile_size_x": doublings(1, 3),
            "tile_size_y": doublings(1, 3),
        },
        [(1030, 1030), (7, 7)],
        convolved,
    ),
}


def write_files(name: str, examples: Path) -> None:
    problem = PROBLEMS[name]
    source = (examples / f"{name}.cl").read_text()
    for old, new in problem.sizes_in_source.items():
        source = source.replace(old, new)
    Path("kernel.cl").write_text(source)
    random = np.random.default_rng(1)
    inputs = [random.standard_normal(shape, np.float32) for shape in problem.input_shapes]
    np.save("answer.npy", problem.answer(*inputs).ravel())
    for index, array in enumerate(inputs):
        np.save(f"input{index}.npy", array.ravel())
    grid = [
        f"ceil({size} / ({' * '.join(problem.divisors(axis))}))"
        for size, axis in ((problem.width, "x"), (problem.height, "y"))
    ]
    lines = [
        f"constraints = {json.dumps(problem.constraints)}",
        "[parameters]",
        *(f"{parameter} = {values}" for parameter, values in problem.space.items()),
        f"[verify]\natol = {TOLERANCE}",
        f'[kernel]\nfile = "kernel.cl"\nname = "{name}_kernel"\ngrid = {json.dumps(grid)}',
        'block = ["block_size_x", "block_size_y"]',
        '[[kernel.arguments]]\nname = "out"\ndtype = "fp32"\nrole = "updated"\nfill = 0',
        f'size = {problem.width * problem.height}\nexpected = "answer.npy"',
        *(
            f'[[kernel.arguments]]\nname = "in{index}"\ndtype = "fp32"\nfile = "input{index}.npy"'
            for index in range(len(inputs))
        ),
    ]
    Path("spec.toml").write_text("\n".join(lines) + "\n")


def arguments_of(problem: Problem) -> list[Array]:
    inputs = [np.load(f"input{index}.npy") for index in range(len(problem.input_shapes))]
    return [np.zeros(problem.width * problem.height, np.float32), *inputs]


def act_as_peer(name: str, limit: str = "") -> None:
    """Sweeps the space, or searches it if there is a limit in seconds."""
    import kernel_tuner

    search = {"strategy": PEER_STRATEGY, "strategy_options": {"time_limit": float(limit or 0)}}
    problem = PROBLEMS[name]
    results, _ = kernel_tuner.tune_kernel(
        f"{name}_kernel",
        "kernel.cl",
        (problem.width, problem.height),
        arguments_of(problem),
        problem.space,
        grid_div_x=problem.divisors("x"),
        grid_div_y=problem.divisors("y"),
        restrictions=problem.constraints or None,
        answer=[np.load("answer.npy"), *[None] * len(problem.input_shapes)],
        atol=TOLERANCE,
        quiet=True,
        **(search if limit else {}),
    )
    timed = [result for result in results if isinstance(result.get("time"), float)]
    timed.sort(key=lambda result: result["time"])
    leaders = [{name: int(result[name]) for name in problem.space} for result in timed[:LEADERS]]
    print(json.dumps([len(results), leaders]))


def run_cold(*command: str | Path) -> tuple[float, str]:
    with tempfile.TemporaryDirectory() as cache:
        cold = ["env", f"XDG_CACHE_HOME={cache}", f"POCL_CACHE_DIR={cache}"]
        result = run([*cold, *command], CAP_SECONDS)
    return result.seconds, result.output


def tune(folder: str, *options: str) -> tuple[float, Configuration]:
    seconds, _ = run_cold(ACCELKIT, "tune", "spec.toml", "-q", "-o", folder, *options)
    best = json.loads(Path(folder, "best.json").read_text())
    assert best["verified"]
    return seconds, best["cases"][0]["winner"]


def judge(name: str, winners: list[Configuration]) -> list[float]:
    """Times the winners in turns with PyOpenCL, so that neither tool's own timing decides."""
    os.environ["POCL_AFFINITY"] = "1"
    import pyopencl as cl

    problem = PROBLEMS[name]
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    flags = cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(context, flags, hostbuf=array) for array in arguments_of(problem)]

    def timer(winner: Configuration) -> Callable[[], int]:
        macros = "".join(f"#define {key} {value}\n" for key, value in winner.items())
        program = cl.Program(context, macros + Path("kernel.cl").read_text()).build()
        kernel = cl.Kernel(program, f"{name}_kernel")
        local = [winner[f"block_size_{axis}"] for axis in "xy"]
        sizes = [
            -(-size // (group * winner.get(f"tile_size_{axis}", 1))) * group
            for size, group, axis in zip((problem.width, problem.height), local, "xy", strict=True)
        ]

        def launch() -> int:
            event = kernel(queue, sizes, local, *buffers)
            event.wait()
            return int(event.profile.end - event.profile.start)

        return launch

    keys = [json.dumps(winner, sort_keys=True) for winner in winners]
    timers = {key: timer(winner) for key, winner in zip(keys, winners, strict=True)}
    rounds = [{key: launch() for key, launch in timers.items()} for _ in range(JUDGING_ROUNDS)]
    times = [statistics.median(row[key] / row[keys[0]] for row in rounds) for key in keys]
    return [time / min(times) for time in times]


def run_peer(script: Path, *arguments: str) -> tuple[float, int, list[Configuration]]:
    """Returns the peer's wall time, the number of configurations that it tried, and its leaders."""
    seconds, output = run_cold(sys.executable, script, "--peer", *arguments)
    count, leaders = json.loads(output.splitlines()[-1])
    return seconds, count, leaders


def compare(name: str, script: Path) -> None:
    peer_seconds, count, leaders = run_peer(script, name)
    peer_sweep, our_sweep = [(peer_seconds, leaders[0])], [tune("sweep", "--budget", str(count))]
    peer_searches, our_searches = [], []
    limit = f"{SHARE_FOR_SEARCH * peer_seconds:.1f}"
    for seed in range(SEEDS):
        seconds, _, found = run_peer(script, name, limit)
        peer_searches.append((seconds, found[0]))
        our_searches.append(tune(f"search{seed}", "--time", f"{limit}s", "--seed", str(seed)))
    with Path("sweep/result.csv").open() as file:
        rows = list(csv.DictReader(file))[:LEADERS]
    leaders += [{key: int(row[key]) for key in PROBLEMS[name].space} for row in rows]
    columns = [peer_sweep, our_sweep, peer_searches, our_searches]
    judged = [winner for runs in columns for _, winner in runs] + leaders
    losses = judge(name, judged)

    def cell(runs: list[tuple[float, Configuration]]) -> str:
        seconds = max(seconds for seconds, _ in runs)
        own_losses = sorted(losses[judged.index(winner)] for _, winner in runs)
        shown = ", ".join(f"{loss - 1:.1%}" for loss in own_losses)
        return f"{seconds:.1f} s ({peer_seconds / seconds:.2f}x); {shown} off"

    print_row(name, str(count), *map(cell, columns))


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    if sys.argv[1] == "--peer":
        return act_as_peer(*sys.argv[2:])
    script, examples = Path(__file__).resolve(), Path(sys.argv[1]).resolve()
    print_header(
        "Kernel", "Configurations", "Kernel Tuner", "Our sweep", "Its searches", "Our searches"
    )
    for name in sys.argv[2:] or PROBLEMS:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            write_files(name, examples)
            compare(name, script)
    return None


if __name__ == "__main__":
    main()
