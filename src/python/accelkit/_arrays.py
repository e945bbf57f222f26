"""Resets, copies and saves the arrays of a trial, whichever library they belong to.

No library is imported here: one whose array the program holds is loaded already.
"""

import ctypes
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

VERIFIABLE_TYPES = {
    *("float16", "bfloat16", "float32", "float64", "complex32", "complex64", "complex128"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
}


class Array(ABC):
    def __init__(self, value: Any, dtype: str) -> None:
        self.value = value
        # Other types, such as bool and float8, are compared byte for byte.
        self.dtype = dtype if dtype in VERIFIABLE_TYPES else "uint8"

    def spoil(self) -> None:
        """Fills floating-point numbers with NaN, and integers with a value less likely than -1."""
        self.fill(0xA5 if "int" in self.dtype else 0xFF)

    @abstractmethod
    def fill(self, byte: int) -> None: ...

    @abstractmethod
    def copy(self) -> "Array": ...

    @abstractmethod
    def assign(self, other: "Array") -> None: ...

    @abstractmethod
    def host_bytes(self) -> memoryview:
        """Returns the elements in row-major order."""

    @abstractmethod
    def converted(self, other: Any) -> "Array":
        """Returns another array's values in this one's type."""

    @abstractmethod
    def allocator(self) -> Callable[[], "Array"]:
        """Returns a function that allocates an array of this size, and does not keep this one."""

    def has_bytes_of(self, other: "Array") -> bool:
        return bytes(self.host_bytes()) == bytes(other.host_bytes())

    def finish(self) -> None:  # noqa: B027
        """Waits for the work that is queued on the array, unless a clock does that."""


class TorchArray(Array):
    # Tensors that were made in inference mode can be changed only in that mode.

    def __init__(self, value: Any) -> None:
        super().__init__(value.detach(), str(value.dtype).removeprefix("torch."))
        self.torch = sys.modules["torch"]

    def fill(self, byte: int) -> None:
        tensor = self.value
        with self.torch.inference_mode():
            element = tensor.new_full((tensor.element_size(),), byte, dtype=self.torch.uint8)
            tensor.copy_(element.view(tensor.dtype)[0])

    def copy(self) -> Array:
        return TorchArray(self.value.clone())

    def assign(self, other: Array) -> None:
        with self.torch.inference_mode():
            self.value.copy_(other.value)

    def _as_bytes(self, tensor: Any) -> Any:
        return tensor.resolve_conj().resolve_neg().contiguous().view(-1).view(self.torch.uint8)

    def host_bytes(self) -> memoryview:
        # PyTorch's own way to a buffer needs NumPy, which may not be installed.
        tensor = self._as_bytes(self.value).cpu()
        memory = (ctypes.c_char * tensor.numel()).from_address(tensor.data_ptr())
        memory.owner = tensor
        return memoryview(memory)

    def has_bytes_of(self, other: Array) -> bool:
        return bool(self.torch.equal(self._as_bytes(self.value), self._as_bytes(other.value)))

    def converted(self, other: Any) -> Array:
        return TorchArray(self.torch.as_tensor(other).to(self.value.dtype))

    def allocator(self) -> Callable[[], Array]:
        empty, shape = self.torch.empty, self.value.shape
        kind = {"dtype": self.value.dtype, "device": self.value.device}
        return lambda: TorchArray(empty(shape, **kind))


class NumpyArray(Array):
    """An array of NumPy's, or of CuPy's or PyOpenCL's, which follow its interface."""

    def __init__(self, value: Any) -> None:
        super().__init__(value, value.dtype.name)
        self.numpy = sys.modules["numpy"]

    def fill(self, byte: int) -> None:
        dtype = self.value.dtype
        self.value.fill(self.numpy.frombuffer(bytes([byte]) * dtype.itemsize, dtype)[0])

    def copy(self) -> Array:
        return NumpyArray(self.value.copy())

    def assign(self, other: Array) -> None:
        self.value[...] = other.value

    def _on_host(self, array: Any) -> Any:
        host = array.get() if hasattr(array, "get") else array
        return self.numpy.ascontiguousarray(host, self.value.dtype.newbyteorder("="))

    def host_bytes(self) -> memoryview:
        return memoryview(self._on_host(self.value).reshape(-1).view("uint8"))

    def converted(self, other: Any) -> Array:
        return NumpyArray(self._on_host(other))

    def allocator(self) -> Callable[[], Array]:
        shape, dtype = self.value.shape, self.value.dtype
        library = sys.modules[type(self.value).__module__.partition(".")[0]]
        if queue := getattr(self.value, "queue", None):
            return lambda: NumpyArray(library.array.empty(queue, shape, dtype))
        return lambda: NumpyArray(library.empty(shape, dtype))

    def finish(self) -> None:
        if queue := getattr(self.value, "queue", None):
            queue.finish()


class BufferArray(Array):
    def __init__(self, value: Any) -> None:
        view = memoryview(value)
        code = view.format[-1]
        family = "float" if code in "efd" else "int" if code in "bhilqn" else "uint"
        super().__init__(view.cast("B"), f"{family}{8 * view.itemsize}")

    def fill(self, byte: int) -> None:
        self.value[:] = bytes([byte]) * len(self.value)

    def copy(self) -> Array:
        return BufferArray(bytes(self.value))

    def assign(self, other: Array) -> None:
        self.value[:] = other.value

    def host_bytes(self) -> memoryview:
        return memoryview(self.value)

    def converted(self, other: Any) -> Array:
        return BufferArray(other)

    def allocator(self) -> Callable[[], Array]:
        size = len(self.value)
        return lambda: BufferArray(bytearray(size))


def array_of(value: Any) -> Array:
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
        return TorchArray(value)
    if hasattr(value, "dtype") and hasattr(value, "fill"):
        return NumpyArray(value)
    try:
        return BufferArray(value)
    except TypeError:
        raise TypeError(
            f"a {type(value).__name__} is not an array of PyTorch, NumPy, CuPy or PyOpenCL, "
            "nor a contiguous buffer"
        ) from None
