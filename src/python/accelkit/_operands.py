"""Keeps the arrays that a trial declares from carrying anything from one call to the next."""

from collections.abc import Callable, Mapping
from enum import Enum
from pathlib import Path
from typing import Any

from accelkit._arrays import Array, array_of
from accelkit._errors import UsageError


class Returned(Enum):
    RETURNED = "what the function returns"


RETURNED = Returned.RETURNED


class WrongResult(Exception):
    pass


def by_name(given: Any, name: str) -> dict[str, Any]:
    if given is None:
        return {}
    if isinstance(given, Mapping):
        return dict(given)
    if isinstance(given, list | tuple):
        return {f"{name}{index}": value for index, value in enumerate(given)}
    return {name: given}


def with_copies(given: Any, name: str) -> dict[str, tuple[Array, Array]]:
    arrays = {key: array_of(value) for key, value in by_name(given, name).items()}
    return {key: (array, array.copy()) for key, array in arrays.items()}


class Operands:
    def __init__(self, output: Any, updated: Any, expected: Any, inputs: Any) -> None:
        outputs = by_name(output, "output")
        self.returned_name = next((key for key in outputs if outputs[key] is RETURNED), None)
        self.outputs = {key: array_of(one) for key, one in outputs.items() if one is not RETURNED}
        self.updated = with_copies(updated, "updated")
        self.inputs = with_copies(inputs, "input")
        self.returned: Any = None

        results = outputs | by_name(updated, "updated")
        names = [*outputs, *self.updated]
        if len(results) < len(names):
            raise UsageError("an output and an updated array have the same name")
        if isinstance(expected, Mapping) or expected is None:
            self.expected = dict(expected or {})
        else:
            several = (
                expected if isinstance(expected, list | tuple) and len(names) > 1 else [expected]
            )
            if len(several) != len(names):
                raise UsageError(f"expected needs one array for each of {len(names)} outputs")
            self.expected = dict(zip(names, several, strict=True))
        for name, value in self.expected.items():
            if name not in results or results[name] is value:
                raise UsageError(
                    f"expected {name!r} needs an output of that name, other than itself"
                )

    def arrays(self) -> list[Array]:
        pairs = (*self.updated.values(), *self.inputs.values())
        return [*self.outputs.values(), *(array for array, _ in pairs)]

    def keep(self, returned: Any) -> None:
        if self.returned_name is not None:
            self.returned = returned

    def _drop_returned(self) -> None:
        """An allocator hands out the memory of the last result again, with the right answer in it.

        The result itself may be a view of an input, so a new array is spoiled in its place.
        """
        if self.returned is not None:
            allocate: Callable[[], Array] = array_of(self.returned).allocator()
            self.returned = None
            allocate().spoil()

    def restore(self) -> None:
        self._drop_returned()
        for array, initial in self.updated.values():
            array.assign(initial)

    def reset(self) -> None:
        self.restore()
        for array in self.outputs.values():
            array.spoil()

    def check_inputs(self) -> None:
        changed = [
            name for name, (now, first) in self.inputs.items() if not now.has_bytes_of(first)
        ]
        for name in changed:
            array, initial = self.inputs[name]
            array.assign(initial)
        if changed:
            raise WrongResult(f"it changed its input ({', '.join(changed)})")

    def save(self, prefix: str) -> list[str]:
        """Returns the name and the type of each output in turn."""
        self.check_inputs()
        results = self.outputs | {name: array for name, (array, _) in self.updated.items()}
        if self.returned_name is not None:
            results[self.returned_name] = array_of(self.returned)
        for name, array in results.items():
            Path(prefix + name).write_bytes(array.host_bytes())
            if name in self.expected:
                expected = array.converted(self.expected[name])
                Path(f"{prefix}{name}.expected").write_bytes(expected.host_bytes())
        return [word for name, array in results.items() for word in (name, array.dtype)]
