"""How loops are compiled. Importing Numba is slow, so only modules that hold kernels import this one."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numba
from numba.core import event
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from voicefit.base import process

_KEPT = "compiling for this processor; later runs will not wait for that"
_UNKEPT = "compiling for this processor, with nowhere to keep the result; name a folder in NUMBA_CACHE_DIR"


class _Explainer(event.Listener):  # type: ignore[misc]
    """Says, once, why the run is slow."""

    news = _KEPT

    def on_start(self, compiling: Any) -> None:
        if self.news and compiling.data["dispatcher"].py_func.__module__.startswith("voicefit."):
            logging.getLogger(__name__).info(self.news)
            self.news = ""

    def on_end(self, compiling: Any) -> None:
        pass


class _LateTables(event.Listener):  # type: ignore[misc]
    """Numba fills its compiler's tables even to load a kept kernel, which needs only its allocator. This waits."""

    def __init__(self) -> None:
        self._context = cpu_target.target_context
        self._context.refresh = partial(rtsys.initialize, self._context)

    def on_start(self, compiling: Any) -> None:
        if vars(self._context).pop("refresh", None):
            self._context.refresh()

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _explainer := _Explainer())
if process.is_claimed:
    event.register("numba:compile", _LateTables())


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    return _compiled(function, fastmath=False)


def vector_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel whose sums may be reordered into SIMD lanes. It must not meet infinities."""
    return _compiled(function, fastmath=True)


def _compiled[Function: Callable[..., Any]](function: Function, fastmath: bool) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, fastmath=fastmath)(function)
    try:
        dispatcher.enable_caching()
    except RuntimeError:  # neither the package's folder nor the user's can be written
        _explainer.news = _UNKEPT
    return cast(Function, dispatcher)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A helper pasted into its kernel. Keep the two in one file: Numba's cache misses edits to another."""
    return cast(Function, numba.njit(inline="always")(function))
