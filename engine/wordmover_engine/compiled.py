"""Numba decorators. All cache their machine code, and release the GIL so that leases can be renewed."""

from collections.abc import Callable
from typing import Any, cast

import numba

from wordmover_engine.kernel_cache import cached

_OPTIONS = {"nogil": True, "error_model": "numpy"}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    return cast(Function, cached(numba.njit(**_OPTIONS)(function)))


def step[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that allocates nothing. Calls and reference counts would dominate small problems, so it has neither."""
    return cast(Function, cached(numba.njit(**_OPTIONS, _nrt=False, forceinline=True)(function)))


def summing_step[Function: Callable[..., Any]](function: Function) -> Function:
    """A step whose sums may be reordered, which lets them use SIMD."""
    return cast(Function, cached(numba.njit(**_OPTIONS, _nrt=False, fastmath={"reassoc", "contract"})(function)))
