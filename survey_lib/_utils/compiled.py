"""How the inner loops are compiled by numba, and how the compiled code is kept."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import joblib
import numba
import numpy as np

# Reordering sums lets loops vectorise; infinities and NaN keep their meaning.
_FAST = {"reassoc", "contract", "arcp", "nsz"}

# numba's cache watches a kernel's own file, but not the files of the kernels that it calls. It names its cache after
# the function, so we put a digest of all those files in the name. numba's version goes in too, because two versions
# that share a cache file can load each other's code, and crash.
_SOURCES = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
_KERNELS = b"".join(text for text in _SOURCES if b"from survey_lib._utils.compiled import" in text)
_DIGEST = hashlib.sha256(_KERNELS + numba.__version__.encode()).hexdigest()


def kernel(function: Callable, **options: Any) -> Any:
    """Compile a function on its first call, and keep the result on disk."""
    function.__qualname__ += f"_{_DIGEST[:12]}"
    return numba.njit(function, cache=True, nogil=True, fastmath=_FAST, error_model="numpy", **options)


def inline(function: Callable) -> Any:
    """A kernel that is copied into its callers, so that naming a step costs no time."""
    return kernel(function, forceinline=True)


def in_batches(fill: Callable, shared: tuple, arrays: list[np.ndarray], size: int = 1000) -> None:
    """Call the kernel `fill(*shared, *arrays)` on batches of the arrays' rows, on all the cores."""
    batches = [[array[start : start + size] for array in arrays] for start in range(0, len(arrays[0]), size)]
    tasks = (joblib.delayed(fill)(*shared, *batch) for batch in batches)
    joblib.Parallel(-1 if len(batches) > 1 else 1, backend="threading")(tasks)
