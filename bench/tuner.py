"""What `tune` itself costs for a trial, and how often `--runtime` sees a gain that is not there."""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from measure import ACCELKIT, BUILD, print_header, print_row, run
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
SPACE = "\n".join(
    [
        'constraints = ["a * b <= 4", "(c + d) % 2 == 0", "e != f"]',
        "[parameters]",
        *(f"{name} = [0, 1, 2, 3, 4]" for name in NAMES),
    ]
)
SPEC = f"""command = {json.dumps(COMMAND)}
{SPACE}
[measure]
pattern = 'ms=(\\S+)'
warmup = 0
repeats = 1
finals = 2
"""

# These programs score the same bowl and write one verified number, so they take almost no time.
C_PROGRAM = """#include <accelkit/trials.h>
int main(void) {
  accelkit_trial trial = {0};
  while (accelkit_next_trial(&trial)) {
    float output, expected = 1, cost = 1;
    for (char i = 0; i < 8; ++i) {
      const long long distance = accelkit_int(&trial, (char[]){'a' + i, 0}) - i % 4;
      cost += distance * distance;
    }
    accelkit_output(&trial, "out", "fp32", &output, sizeof output, &expected);
    while (accelkit_next_call(&trial)) {
      output = 1;
      accelkit_score(&trial, cost);
    }
  }
}
"""
PYTHON_PROGRAM = """import array, accelkit
output, expected = array.array("f", [0]), array.array("f", [1])
def call():
    output[0] = 1
    return cost
for trial in accelkit.trials():
    cost = 1 + sum((value - i % 4) ** 2 for i, value in enumerate(trial.parameters.values()))
    trial.score(call, output=output, expected=expected)
"""


def seconds_for_a_trial(folder: Path, spec: str) -> float:
    """Divides a whole tuning's time, with its start and its finals, by the number of trials."""
    (folder / "spec.toml").write_text(spec)
    command = [str(ACCELKIT), "tune", str(folder / "spec.toml"), "-q", "--budget", str(TRIALS)]
    return seconds_for([*command, "-o", str(folder / f"{time.time_ns()}")]) / TRIALS


def persistent_spec(*command: str) -> str:
    return f"command = {json.dumps(command)}\npersistent = true\n{SPACE}\n"


def print_own_costs(folder: Path) -> None:
    (folder / "bowl.py").write_text(PYTHON_PROGRAM)
    (folder / "bowl.c").write_text(C_PROGRAM)
    run(["cc", "-O2", "-I", BUILD.parent / "src/include", folder / "bowl.c", "-o", folder / "bowl"])
    specs = {
        "A command, without its own time": SPEC,
        "A persistent program in C": persistent_spec("./bowl"),
        "A persistent program in Python": persistent_spec(sys.executable, "bowl.py"),
    }
    print_header("Program", "Time for a trial", "Ratio to `sh -c true`")
    for title, spec in specs.items():
        shell = statistics.median(seconds_for(["sh", "-c", "true"]) for _ in range(TRIALS))
        own = statistics.median(seconds_for_a_trial(folder, spec) for _ in range(ROUNDS))
        own -= shell if spec is SPEC else 0
        print_row(title, f"{own * 1e3:.2f} ms", f"{own / shell:.1f}x")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print_own_costs(folder)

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
