"""Run by every Python under `accelkit profile`: waits for PyTorch, then gets out of the way.

It is compiled at each start, so it is short and imports only what is already loaded.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

FOLDER = os.path.dirname(os.path.abspath(__file__))
# Not "torch", which programs look for without importing it. This comes during that import.
AWAITED = "torch.autograd.profiler"
LOADS_LIBRARIES = "torch._C"


def call_hook(function: str, *arguments: "ModuleType") -> None:
    try:
        # Not imported, which would need our folder on the path.
        path = os.path.join(FOLDER, "accelkit_torch.py")
        hook: dict[str, Any] = {"__name__": "accelkit_torch", "__file__": path}
        with open(path, "rb") as source:
            exec(compile(source.read(), path, "exec"), hook)
        hook[function](*arguments)
    except Exception as error:  # without the collector, nothing can be put in the capture
        print(f"accelkit: PyTorch is not recorded: {error}", file=sys.stderr)


class AttachingLoader:
    def __init__(self, loader: "Any") -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self.loader, name)

    def exec_module(self, module: "Any") -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        if not TorchFinder.has_attached:
            TorchFinder.has_attached = True
            call_hook("attach", module)


class TorchFinder:
    has_attached = False

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        if name == LOADS_LIBRARIES and "ACCELKIT_TENSORS" in os.environ:
            call_hook("record_tensors")
        if name != AWAITED:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec: Any = (
                finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            )
            if spec is not None:
                spec.loader = AttachingLoader(spec.loader)
                return spec  # type: ignore[no-any-return]
        return None


sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != FOLDER]
sys.path_importer_cache.pop(FOLDER, None)
if AWAITED in sys.modules:  # by a .pth file
    call_hook("attach", sys.modules[AWAITED])
else:
    sys.meta_path.insert(0, TorchFinder())

# The user's own. If there is none, `site` expects this very ImportError.
del sys.modules["sitecustomize"]
__import__("sitecustomize")
