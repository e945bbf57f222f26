"""What `run` gains or costs two PyTorch inference processes that share this machine's CPUs."""

import os
import statistics
import subprocess
import sys
import time

import torch
from torch import nn

from measure import ACCELKIT, TIME_CAP_SECONDS, cap_memory, print_header, print_row

PROCESSES = 2
ROUNDS = 3
BATCHES = 6
ALLOCATORS = ["tcmalloc", "jemalloc", "mimalloc", "glibc-retain"]


def network() -> nn.Module:
    """A small MobileNet, whose large activations are allocated anew for every batch."""
    layers: list[nn.Module] = [nn.Conv2d(3, 32, 3, stride=2, padding=1), nn.ReLU()]
    for width in (32, 64, 128):
        layers += [
            nn.Conv2d(width, width * 2, 1),
            nn.BatchNorm2d(width * 2),
            nn.ReLU(),
            nn.Conv2d(width * 2, width * 2, 3, stride=2, padding=1, groups=width * 2),
            nn.ReLU(),
        ]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(256, 1000))


def work() -> None:
    model = network().eval()
    images = torch.randn(16, 3, 224, 224)
    with torch.inference_mode():
        model(images)
        print(flush=True)
        sys.stdin.readline()  # until the other is ready too
        start = time.perf_counter()
        for _ in range(BATCHES):
            model(images)
        seconds = (time.perf_counter() - start) / BATCHES
    with open("/proc/self/status") as status:
        peak_kb = next(line.split()[1] for line in status if line.startswith("VmHWM"))
    print(seconds, int(peak_kb) * 1024 / 1e6)


def measure(options: list[str] | None) -> tuple[float, float]:
    """The slower process's time for a batch, and the larger one's memory."""
    environment = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    workers = []
    for rank in range(PROCESSES):
        placed = [str(ACCELKIT), "run", "--local-rank", f"{rank}/{PROCESSES}"]
        command = [] if options is None else [*placed, *options, "--"]
        workers.append(
            subprocess.Popen(
                ["timeout", str(TIME_CAP_SECONDS), *command, sys.executable, __file__, "work"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=environment,
                preexec_fn=cap_memory,
            )
        )
    for worker in workers:
        assert worker.stdout is not None
        worker.stdout.readline()
    for worker in workers:
        assert worker.stdin is not None
        worker.stdin.write(b"\n")
        worker.stdin.flush()
    results = [[float(word) for word in worker.communicate()[0].split()] for worker in workers]
    return max(result[0] for result in results), max(result[1] for result in results)


def main() -> None:
    settings: dict[str, list[str] | None] = {"Without `run`": None, "`run`": []}
    settings |= {f"`run --allocator {name}`": ["--allocator", name] for name in ALLOCATORS}
    rounds = [[measure(options) for options in settings.values()] for _ in range(ROUNDS)]
    print_header("Two processes", "A batch", "Faster by", "Peak memory of one")
    bare = statistics.median(results[0][0] for results in rounds)
    for index, name in enumerate(settings):
        seconds = statistics.median(results[index][0] for results in rounds)
        memory = statistics.median(results[index][1] for results in rounds)
        print_row(name, f"{seconds * 1e3:.0f} ms", f"{bare / seconds:.2f}x", f"{memory:.0f} MB")


if __name__ == "__main__":
    work() if sys.argv[1:] == ["work"] else main()
