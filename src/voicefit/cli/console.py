"""Tables on standard output; progress, warnings and errors on standard error."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from voicefit.base.errors import VoicefitError

log = logging.getLogger("voicefit")


class Console(logging.Handler):
    worst = logging.NOTSET

    def emit(self, record: logging.LogRecord) -> None:
        self.worst = max(self.worst, record.levelno)
        prefix = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        print(prefix + record.getMessage().replace("\n", "\n" + " " * len(prefix)), file=sys.stderr, flush=True)


@contextmanager
def logging_to_stderr() -> Iterator[Console]:
    console, level = Console(), log.level
    log.addHandler(console)
    log.setLevel(logging.INFO)
    try:
        yield console
    finally:
        log.removeHandler(console)
        log.setLevel(level)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first column to the left, and the rest to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        print("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip())


def report(error: VoicefitError) -> None:
    """Tell of one bad file. The batch goes on, and ends with exit status 1."""
    log.error("%s", error)
