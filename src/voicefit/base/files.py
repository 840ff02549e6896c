"""Reading text, and writing so that a file is whole or absent."""

import gzip
import os
import re
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from voicefit.base.errors import VoicefitError

PathLike = str | os.PathLike[str]


def read_text(path: PathLike) -> str:
    """UTF-8 text, unpacked first if the name ends in `.gz`."""
    opener = gzip.open if Path(path).suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            text: str = file.read()
    except UnicodeDecodeError:
        text = "\0"
    except (OSError, EOFError, zlib.error) as error:
        raise VoicefitError(f"cannot read {path}: {reason(error)}.") from error
    if "\0" in text:
        raise VoicefitError(f"{path} is not UTF-8 text.\nSave it again with the encoding UTF-8.")
    return text


def reason(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).rstrip(".")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a path to write to, which becomes `path` only once it is complete."""
    target = Path(path)
    partial = target.parent / f".{uuid.uuid4().hex}.partial"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise VoicefitError(f"cannot write {target}: {reason(error)}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, "utf-8")


def file_name(name: str) -> str:
    """`name` as one path component. What a file system would act on is escaped, so distinct names stay distinct."""
    return re.sub(r'^\.|[\x00-\x1f%/\\:*?"<>|]', lambda match: f"%{ord(match[0]):02X}", name)
