"""How loops are compiled. Importing Numba is slow, so only modules that hold kernels import this one."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    return cast(Function, numba.njit(**_OPTIONS)(function))


def vector_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered into SIMD lanes. It must not meet infinities."""
    return cast(Function, numba.njit(**_OPTIONS, fastmath=True)(function))


def inlined(function: Function) -> Function:
    """A helper pasted into its kernel. Keep the two in one file: Numba's cache misses edits to another."""
    return cast(Function, numba.njit(inline="always")(function))
