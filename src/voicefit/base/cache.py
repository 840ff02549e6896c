"""Results that are slow to make, kept in the user's cache folder. It is safe to delete, and to share."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.metadata import version
from typing import TypeVar, cast

from platformdirs import user_cache_path

from voicefit.base.archive import digest, read_archive, write_archive
from voicefit.base.errors import VoicefitError

Source = TypeVar("Source")
Made = TypeVar("Made")

_KEPT = 3  # of each kind; the oldest go


def cached(kind: str, source: Source, make: Callable[[Source], Made], types: Iterable[type]) -> Made:
    """`make(source)`, which holds only `types`. A cache that cannot be read or written only costs time."""
    path = user_cache_path("voicefit") / kind / f"{digest((version('voicefit'), source))}.npz"
    with suppress(VoicefitError):
        return cast(Made, read_archive(path, types))
    made = make(source)
    with suppress(VoicefitError, OSError):
        write_archive(path, made, compressed=False)
        for old in sorted(path.parent.glob("*.npz"), key=lambda file: file.stat().st_mtime)[:-_KEPT]:
            old.unlink()
    return made
