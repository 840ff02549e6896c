"""Tables on standard output; progress, warnings and errors on standard error."""

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from voicefit.base.errors import VoicefitError

if TYPE_CHECKING:
    from voicefit.cli.bars import Bars

log, _progress_log = logging.getLogger("voicefit"), logging.getLogger("voicefit.progress")


class Console(logging.Handler):
    worst = logging.NOTSET
    bars: Bars | None = None

    def __init__(self) -> None:
        super().__init__()
        self.is_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"

    def emit(self, record: logging.LogRecord) -> None:
        if self.is_terminal and (progress := getattr(record, "progress", None)):
            from voicefit.cli.bars import Bars  # only now, as most calls end before they would show one

            self.bars = self.bars or Bars()
            self.bars.show(progress, record.getMessage())
            return
        self.worst = max(self.worst, record.levelno)
        prefix = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        print(prefix + record.getMessage().replace("\n", "\n" + " " * len(prefix)), file=sys.stderr, flush=True)


@contextmanager
def logging_to_stderr() -> Iterator[Console]:
    console, level = Console(), log.level
    log.addHandler(console)
    log.setLevel(logging.INFO)
    _progress_log.setLevel(logging.DEBUG if console.is_terminal else logging.NOTSET)
    try:
        yield console
    finally:
        log.removeHandler(console)
        log.setLevel(level)
        _progress_log.setLevel(logging.NOTSET)
        if console.bars:
            console.bars.close()


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first column to the left, and the rest to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        print("  ".join([name.ljust(first), *map(str.rjust, cells, widths, strict=True)]).rstrip())


def report(error: VoicefitError) -> None:
    """Tell of one bad file. The batch goes on, and ends with exit status 1."""
    log.error("%s", error)
