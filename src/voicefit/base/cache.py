"""Results that are slow to make, kept in the user's cache folder. It is safe to delete, and to share."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from itertools import accumulate
from typing import TypeVar, cast

import numpy as np
from platformdirs import user_cache_path

from voicefit.base.archive import digest, read_archive, write_archive
from voicefit.base.arrays import Floats
from voicefit.base.errors import VoicefitError
from voicefit.base.files import replacing

Source = TypeVar("Source")
Made = TypeVar("Made")

_KEPT = 3  # of each kind; the oldest go
_MOST_ARRAY_BYTES = 20 << 30


def cached(kind: str, source: Source, make: Callable[[Source], Made], types: Iterable[type]) -> Made:
    """`make(source)`, which holds only `types`. A cache that cannot be read or written only costs time."""
    path = user_cache_path("voicefit") / kind / f"{digest((_release(), source))}.npz"
    with suppress(VoicefitError):
        return cast(Made, read_archive(path, types))
    made = make(source)
    with suppress(VoicefitError, OSError):
        write_archive(path, made, compressed=False)
        for old in sorted(path.parent.glob("*.npz"), key=lambda file: file.stat().st_mtime)[:-_KEPT]:
            old.unlink()
    return made


def cached_array(source: object, make: Callable[[], Floats]) -> Floats:
    """For features, which are many. `source` must hold all that they depend on."""
    key = digest((_release(), source))
    path = user_cache_path("voicefit") / "features" / key[:2] / f"{key}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.load(path)
    made = make()
    with suppress(VoicefitError), replacing(path, synced=False) as partial, partial.open("wb") as file:
        np.save(file, made)
    return made


def trim_arrays() -> None:
    with suppress(OSError):
        files = sorted(
            ((p.stat(), p) for p in user_cache_path("voicefit").glob("features/*/*.npy")), key=lambda f: -f[0].st_mtime
        )
        for (_, path), total in zip(files, accumulate(facts.st_size for facts, _ in files), strict=True):
            if total > _MOST_ARRAY_BYTES:
                path.unlink()


@cache
def _release() -> str:
    return version("voicefit")
