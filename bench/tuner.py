"""What `tune` itself costs for a trial, and how often `--runtime` sees a gain that is not there."""

import json
import statistics
import tempfile
import time
from pathlib import Path

from measure import ACCELKIT, print_header, print_row, run
from start_up import seconds_for

TRIALS = 200
ROUNDS = 7
NULL_RUNS = 20

# A bowl over 8 parameters, with about 80,000 valid points.
NAMES = "abcdefgh"
COST = " + ".join(
    f"({{{name}}} - {i % 4}) * ({{{name}}} - {i % 4})" for i, name in enumerate(NAMES)
)
COMMAND = ["sh", "-c", f"echo ms=$((1 + {COST}))"]
SPEC = "\n".join(
    [
        f"command = {json.dumps(COMMAND)}",
        'constraints = ["a * b <= 4", "(c + d) % 2 == 0", "e != f"]',
        "[parameters]",
        *(f"{name} = [0, 1, 2, 3, 4]" for name in NAMES),
        "[measure]\npattern = 'ms=(\\S+)'\nwarmup = 0\nrepeats = 1\nfinals = 2\n",
    ]
)


def own_cost(folder: Path) -> tuple[float, float]:
    """Seconds for each trial beyond the program's own, and for `sh -c true`."""
    shell = statistics.mean(seconds_for(["sh", "-c", "true"]) for _ in range(TRIALS))
    command = [str(ACCELKIT), "tune", str(folder / "spec.toml"), "-q", "--budget", str(TRIALS)]
    seconds = seconds_for([*command, "-o", str(folder / f"{time.time_ns()}")])
    return seconds / TRIALS - shell, shell


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "spec.toml").write_text(SPEC)
        rounds = [own_cost(folder) for _ in range(ROUNDS)]
        own, shell = (statistics.median(times) for times in zip(*rounds, strict=True))
        print_header("The tuner's own time for a trial", "`sh -c true`", "Ratio")
        print_row(f"{own * 1e3:.2f} ms", f"{shell * 1e3:.2f} ms", f"{own / shell:.1f}x")

        outputs = [
            run(
                [
                    ACCELKIT,
                    "tune",
                    "--runtime",
                    "-o",
                    folder / str(seed),
                    "--seed",
                    str(seed),
                    "sleep",
                    "0.02",
                ]
            ).output
            for seed in range(NULL_RUNS)
        ]
        print_header("`tune --runtime` on `sleep`", "Runs that report no gain")
        print_row(f"{NULL_RUNS} runs", str(sum(output.startswith("No gain") for output in outputs)))


if __name__ == "__main__":
    main()
