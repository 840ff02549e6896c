"""Short cuts for a process that runs voicefit alone. A program that imports the library is given none of them."""

import gc
import sys

is_claimed = False


def claim() -> None:
    """Call this before Numba is imported."""
    global is_claimed
    is_claimed = True
    gc.set_threshold(100_000)  # collecting Numba's many objects would take a fifth of a short call
    sys.modules["scipy"] = None  # type: ignore[assignment]  # Numba would import it, and no kernel needs it
