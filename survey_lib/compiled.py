"""How the inner loops are compiled."""

from typing import Any

import numba

# Reordering sums lets loops vectorise; infinities and NaN keep their meaning.
_FAST = {"reassoc", "contract", "arcp", "nsz"}
kernel: Any = numba.njit(cache=True, fastmath=_FAST, error_model="numpy")
inline: Any = numba.njit(cache=True, fastmath=_FAST, error_model="numpy", forceinline=True)
