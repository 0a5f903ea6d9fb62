"""How the inner loops are compiled by numba, and how the compiled code is kept."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import joblib
import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

from survey_lib._utils import progress

_OPTIONS: dict[str, Any] = {
    # Reordering sums lets loops vectorise; infinities and NaN keep their meaning.
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,  # nothing calls a kernel from C
}

# numba's cache watches a kernel's own file, but not the files of the kernels that it calls. It names its cache after
# the function, so we put a digest of all those files in the name. numba's version goes in too, because two versions
# that share a cache file can load each other's code, and crash.
_SOURCES = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
_KERNELS = b"".join(text for text in _SOURCES if b"from survey_lib._utils.compiled import" in text)
_DIGEST = hashlib.sha256(_KERNELS + numba.__version__.encode()).hexdigest()


class _FirstCompilation(event.Listener):
    """numba reports a compilation only if it finds nothing on disk."""

    has_spoken = False

    def on_start(self, started: event.Event) -> None:
        if not self.has_spoken and str(started.data["dispatcher"].py_func.__module__).startswith("survey_lib."):
            self.has_spoken = True
            progress.say("Compiling the inner loops for this machine. It takes some seconds, on first use only.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _FirstCompilation())


def kernel(function: Callable) -> Any:
    """Compile a function on its first call, and keep the result on disk.

    Each NumPy function that a kernel uses must be compiled too, and `a[:] = array` alone takes seconds. So kernels hold
    the loops, and leave whole-array steps to their callers where they can.
    """
    function.__qualname__ += f"_{_DIGEST[:12]}"
    return numba.njit(function, cache=True, nogil=True, **_OPTIONS)


def inline(function: Callable) -> Any:
    """A step that is copied into the kernels that call it, so naming it costs no time. To Python it is plain Python."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def in_batches(fill: Callable, shared: tuple, arrays: list[np.ndarray], size: int = 1000) -> None:
    """Call the kernel `fill(*shared, *arrays)` on batches of the arrays' rows, on all the cores."""
    batches = [[array[start : start + size] for array in arrays] for start in range(0, len(arrays[0]), size)]
    tasks = (joblib.delayed(fill)(*shared, *batch) for batch in batches)
    joblib.Parallel(-1 if len(batches) > 1 else 1, backend="threading")(tasks)
