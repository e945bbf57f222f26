"""A persistent program's side of the protocol that docs/persistent.md defines."""

import contextlib
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any, TextIO

from accelkit._clocks import Reading, choose_clock
from accelkit._errors import UsageError
from accelkit._operands import Operands, WrongResult

PARSERS: dict[str, Callable[[str], Any]] = {
    "int": int,
    "float": float,
    "bool": lambda text: text == "true",
    "text": str,
}


class Trial:
    """One configuration. The program builds it, and then calls measure(), score() or fail()."""

    def __init__(
        self, values: dict[str, dict[str, Any]], is_build: bool, requests: TextIO, answers: TextIO
    ) -> None:
        settings = values["setting"]
        self.parameters = values["parameter"]
        self.case = values["case"]
        self.dir: str = settings["dir"]
        self.build_dir: str = settings["build_dir"]
        self.case_dir: str | None = settings.get("case_dir")
        self.rank: int = settings["rank"]
        self.ranks: int = settings["ranks"]
        self._cache_bytes: int = settings["clear_cache"]
        self._is_build = is_build
        self._requests = requests
        self._answers = answers
        self._is_open = True

    def measure(
        self,
        call: Callable[[], object],
        *,
        output: Any = None,
        updated: Any = None,
        expected: Any = None,
        inputs: Any = None,
        before: Callable[[], object] | None = None,
    ) -> None:
        """Times calls of the function, and has the arrays verified.

        `output` is overwritten before each call, and `updated` gets its contents back. Both are
        compared with `expected`. `inputs` must stay as they are. `before` runs untimed before each
        call.
        """
        self._serve(call, Operands(output, updated, expected, inputs), before, is_score=False)

    def score(
        self,
        call: Callable[[], float],
        *,
        output: Any = None,
        updated: Any = None,
        expected: Any = None,
        inputs: Any = None,
        before: Callable[[], object] | None = None,
    ) -> None:
        """Does as measure(), but takes the function's result in place of its time."""
        self._serve(call, Operands(output, updated, expected, inputs), before, is_score=True)

    def fail(self, reason: object) -> None:
        """Ends the trial as a failure. The program goes on to the next one."""
        if isinstance(reason, Exception) and not isinstance(reason, WrongResult):
            reason = f"{type(reason).__name__}: {reason}"
        self._close("failed " + " ".join(str(reason).split())[:1000])

    def _answer(self, line: str) -> None:
        self._answers.write(line + "\n")
        self._answers.flush()

    def _close(self, answer: str) -> None:
        if self._is_open:
            self._is_open = False
            # tune keeps a failed trial's output as soon as it has the answer.
            sys.stdout.flush()
            sys.stderr.flush()
            self._answer(answer)

    def _serve(
        self,
        call: Callable[[], Any],
        operands: Operands,
        before: Callable[[], object] | None,
        is_score: bool,
    ) -> None:
        def run(calls: int) -> list[Reading]:
            clock = choose_clock(operands.arrays())
            readings = []
            for _ in range(calls):
                operands.reset()
                if self._cache_bytes:
                    clock.clear_cache(self._cache_bytes)
                if before:
                    before()
                reading = Reading("score", float(call()), None) if is_score else clock.time(call)
                operands.keep(reading.returned)
                reading = reading._replace(returned=None)
                readings.append(reading)
            return readings

        if not self._is_open:
            raise UsageError("a trial takes one call of measure(), score() or fail()")
        try:
            if self._is_build:
                run(1)
            else:
                self._answer_requests(run, operands)
        except WrongResult as wrong:
            self.fail(wrong)
        except Exception as error:
            traceback.print_exc()
            self.fail(error)
        # If the device is broken, the next trial shows that.
        with contextlib.suppress(Exception):
            operands.restore()

    def _answer_requests(self, run: Callable[[int], list[Reading]], operands: Operands) -> None:
        self._answer("ready")
        for line in self._requests:
            request, _, argument = line[:-1].partition(" ")
            if request == "run":
                readings = run(int(argument))
                numbers = " ".join(repr(float(reading.value)) for reading in readings)
                self._answer(f"values {readings[-1].kind} {numbers}")
            elif request == "save":
                self._answer(" ".join(["saved", *operands.save(argument)]))
            else:
                break
        self._is_open = False


def open_pipe(variable: str, mode: str) -> Any:
    if variable not in os.environ:
        raise UsageError(
            "this program runs under `accelkit tune`, with persistent = true in its spec"
        )
    encoding = sys.getfilesystemencoding()
    return open(
        os.environ[variable], mode, encoding=encoding, errors="surrogateescape", newline="\n"
    )


def trials() -> Iterator[Trial]:
    """Yields the configurations that `accelkit tune` wants measured in this process."""
    with (
        open_pipe("ACCELKIT_REQUESTS", "r") as requests,
        open_pipe("ACCELKIT_ANSWERS", "w") as answers,
    ):
        print("hello 1", file=answers, flush=True)
        values: dict[str, dict[str, Any]] = {"parameter": {}, "case": {}, "setting": {}}
        for line in requests:
            request, _, rest = line[:-1].partition(" ")
            if request in values:
                name, kind, text = rest.split(" ", 2)
                values[request][name] = PARSERS[kind](text)
            elif request != "end":
                trial = Trial(values, request == "build", requests, answers)
                yield trial
                trial._close(
                    "ready" if request == "build" else "failed the program measured nothing"
                )
                sys.stdout.flush()
                values = {group: {} for group in values}
