"""How far long work has come, told through logging: a line now and then, and more often at DEBUG for a bar."""

import logging
import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

log = logging.getLogger("voicefit.progress")
_QUIET_SECONDS, _BAR_SECONDS, _LINE_SECONDS = 2.0, 0.2, 30.0


@dataclass(eq=False)
class Progress:
    """Each of its records has it as `progress`. Work that ends soon says nothing."""

    label: str
    total: float
    done: float = 0.0
    ended: bool = False

    def __post_init__(self) -> None:
        self._started, self._head_start, self._shown = time.monotonic(), self.done, False
        self._next_bar, self._next_line = self._started + _QUIET_SECONDS, self._started + _LINE_SECONDS

    def advance(self, amount: float = 1.0) -> None:
        self.done += amount
        if (now := time.monotonic()) >= self._next_bar and self._head_start < self.done < self.total and not self.ended:
            is_line = now >= self._next_line
            self._next_bar, self._next_line = now + _BAR_SECONDS, now + _LINE_SECONDS if is_line else self._next_line
            left = (now - self._started) * (self.total - self.done) / (self.done - self._head_start)
            self._tell(logging.INFO if is_line else logging.DEBUG, f"about {_roughly(left)} left")

    def end(self) -> None:
        self.ended = True
        if self._shown:
            self._tell(logging.DEBUG, "ended")

    def _tell(self, level: int, news: str) -> None:
        self._shown = True
        log.log(level, "%s: %d%%, %s", self.label, 100 * self.done / self.total, news, extra={"progress": self})


def counted[Item](items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    progress = Progress(label, total)
    try:
        for item in items:
            yield item
            progress.advance()
    finally:
        progress.end()


def _roughly(seconds: float) -> str:
    if seconds < 100:
        return f"{math.ceil(seconds)} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
