"""Reading text, and writing so that a file is whole or absent."""

import gzip
import os
import re
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from voicefit.base.errors import UsageError, VoicefitError

PathLike = str | os.PathLike[str]


MB = 1 << 20
MOST_BYTES, MOST_TYPED_BYTES = 2000 * MB, 20 * MB  # of any file that is read whole, and of one that a person types


def _require_within(path: PathLike, size: int, most: int) -> None:
    if size > most:
        raise VoicefitError(f"{path} holds over {most // MB} MB, the limit for such a file.")


def read_text(path: PathLike, most: int = MOST_BYTES) -> str:
    """UTF-8 text, unpacked first if the name ends in `.gz`."""
    opener = gzip.open if Path(path).suffix == ".gz" else open
    try:
        _require_within(path, size := Path(path).stat().st_size, most)
        with opener(path, "rt", encoding="utf-8-sig") as file:
            text: str = file.read() if opener is open else file.read((most := min(most, 20 * MB + 50 * size)) + 1)
        _require_within(path, len(text), most)
    except UnicodeDecodeError:
        text = "\0"
    except (OSError, EOFError, zlib.error) as error:
        raise VoicefitError(f"cannot read {path}: {reason(error)}.") from error
    if "\0" in text:
        raise VoicefitError(f"{path} is not UTF-8 text.\nSave it again with the encoding UTF-8.")
    return text


def read_bytes(path: PathLike) -> bytes:
    try:
        _require_within(path, Path(path).stat().st_size, MOST_BYTES)
        return Path(path).read_bytes()
    except OSError as error:
        raise VoicefitError(f"cannot read {path}: {reason(error)}.") from error


def reason(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).rstrip(".")


@contextmanager
def replacing(path: PathLike, synced: bool = True) -> Iterator[Path]:
    """Yield a path to write to, which becomes `path` only once it is complete."""
    target = Path(path)
    partial = target.parent / f".{uuid.uuid4().hex}.partial"
    try:
        if target.is_char_device() or target.is_fifo():  # such as /dev/stdout, which a rename would destroy
            yield target
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        if synced:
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


def write_bytes(path: PathLike, data: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(data)


def write_lines(path: PathLike, lines: Iterable[str]) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(f"{line}\n" for line in lines)


def require_output_folder(output: Path) -> None:
    if output.exists() and not output.is_dir():
        raise UsageError(f"{output} is a file, and this command writes a folder.")


def require_output_files(outputs: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    """Refuse, before any long work, to write over a folder or an input."""
    existing = {(each.stat().st_dev, each.stat().st_ino): each for each in outputs if each.exists()}
    for output in filter(Path.is_dir, existing.values()):
        raise UsageError(f"{output} is a folder, and this command writes one file.")
    for path in inputs if existing else ():
        if path and path.exists() and (same := existing.get((path.stat().st_dev, path.stat().st_ino))):
            raise UsageError(f"{same} is an input of this command, and would be overwritten.\nGive another name.")


def file_name(name: str) -> str:
    """`name` as one path component. What a file system would act on is escaped, so distinct names stay distinct."""
    return re.sub(r'^\.|[\x00-\x1f%/\\:*?"<>|]', lambda match: f"%{ord(match[0]):02X}", name)
