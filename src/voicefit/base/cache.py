"""Results that are slow to make, kept in the user's cache folder. It is safe to delete, and to share."""

import hashlib
import logging
import os
import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Literal, cast

import numpy as np
from platformdirs import user_cache_path

from voicefit.base.archive import digest, read_archive, write_archive
from voicefit.base.arrays import Records
from voicefit.base.errors import VoicefitError
from voicefit.base.files import replacing

log = logging.getLogger(__name__)
_KEPT = 3  # of each kind; the oldest go
_MOST_ARRAY_BYTES = 20 << 30
_ABANDONED_SECONDS = 14 * 24 * 3600


def cache_folder() -> Path:
    return Path(os.environ.get("VOICEFIT_CACHE") or user_cache_path("voicefit"))


@cache
def code_digest(folder: str = "") -> str:
    """Of voicefit's own source, so that no result outlives the code that made it."""
    files = sorted((Path(__file__).parents[1] / folder).rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def cached[Source, Made](kind: str, source: Source, make: Callable[[Source], Made], types: Iterable[type]) -> Made:
    """`make(source)`, which holds only `types`. A cache that cannot be read or written only costs time."""
    path = cache_folder() / kind / f"{digest((code_digest(), source))}.npz"
    with suppress(VoicefitError):
        return cast(Made, read_archive(path, types, records=True))
    made = make(source)
    with suppress(VoicefitError, OSError):
        _make_private_folder()
        write_archive(path, made, compressed=False)
        for old in sorted(path.parent.glob("*.npz"), key=lambda file: file.stat().st_mtime)[:-_KEPT]:
            old.unlink()
    return made


def cached_array(source: object, make: Callable[[], Records]) -> Records:
    """For features, which are many. `source` must hold all that they depend on."""
    key = digest(source)
    return _kept(cache_folder() / "features" / key[:2] / f"{key}.npy", make, None)


@dataclass(frozen=True)
class Scratch:
    """One run's working arrays, on whichever machine asks. A slot keeps only its latest."""

    job: str  # names all that the result depends on
    run: str

    @property
    def folder(self) -> Path:
        """The job's, which its runs share."""
        return cache_folder() / "training" / self.job

    def array(self, slot: str, key: str, make: Callable[[], Records]) -> Records:
        def replacement() -> Records:
            made = make()
            shutil.rmtree(self.folder / self.run / slot, ignore_errors=True)
            return made

        return _kept(self.folder / self.run / slot / f"{key}.npy", replacement, "c")

    def clear(self, finished: bool) -> None:
        shutil.rmtree(self.folder if finished else self.folder / self.run, ignore_errors=True)
        _trim()


def _kept(path: Path, make: Callable[[], Records], mapping: Literal["c"] | None) -> Records:
    with suppress(OSError, ValueError, EOFError):
        return np.asarray(np.load(path, mapping))
    made = np.ascontiguousarray(make())
    try:
        _make_private_folder()
        with replacing(path, synced=False) as partial, partial.open("wb") as file:
            np.save(file, made)
    except VoicefitError, OSError:
        if not os.access(cache_folder(), os.W_OK) or shutil.disk_usage(cache_folder()).free < made.nbytes:
            _warn_of(cache_folder())  # or else it was only cleared at that moment
    return made


def _make_private_folder() -> None:
    """Features tell what was said, and by whom."""
    cache_folder().mkdir(0o700, parents=True, exist_ok=True)


@cache
def _warn_of(folder: Path) -> None:
    log.warning("cannot write to %s, so this will be far slower.\nName a folder with room in VOICEFIT_CACHE.", folder)


def _trim() -> None:
    with suppress(OSError):
        for job in cache_folder().glob("training/*"):
            if time.time() - max(path.stat().st_mtime for path in (job, *job.glob("*/*"))) > _ABANDONED_SECONDS:
                shutil.rmtree(job)
    with suppress(OSError):
        files = sorted(((p.stat(), p) for p in cache_folder().glob("features/*/*.npy")), key=lambda f: -f[0].st_mtime)
        for (_, path), total in zip(files, accumulate(facts.st_size for facts, _ in files), strict=True):
            if total > _MOST_ARRAY_BYTES:
                path.unlink()
