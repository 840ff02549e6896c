"""Running work on several cores, with results that do not depend on how many."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, reduce
from operator import add
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from voicefit.base.errors import UsageError, VoicefitError

Item = TypeVar("Item")
Result = TypeVar("Result")

_blas_lock = threading.Lock()
_blas_users = 0
_blas_limit = ExitStack()
_controller = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is process-wide, so the first thread in sets it and the last one out lifts it."""
    global _blas_users
    with _blas_lock:
        if not _blas_users:
            _blas_limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()


class Workers:
    """`jobs` threads (default: one a core). With one job, all work stays on the caller's thread."""

    def __init__(self, jobs: int | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise UsageError(f"jobs is {jobs}; it must be 1 or more.")
        self.jobs = jobs or os.cpu_count() or 1

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Results in the order of `items`. Few are computed ahead, which bounds memory."""
        with one_blas_thread():
            if self.jobs == 1:
                yield from map(work, items)
                return
            pending: deque[Future[Result]] = deque()
            executor = ThreadPoolExecutor(self.jobs)
            try:
                for item in items:
                    pending.append(executor.submit(work, item))
                    if len(pending) > 3 * self.jobs:
                        yield pending.popleft().result()
                while pending:
                    yield pending.popleft().result()
            finally:
                executor.shutdown(cancel_futures=True)

    def attempt(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result | VoicefitError]:
        """As `map`, but a bad item gives its error in place of a result, and the rest are still done."""

        def guarded(item: Item) -> Result | VoicefitError:
            try:
                return work(item)
            except VoicefitError as error:
                return error

        return self.map(guarded, items)

    def each(self, work: Callable[[Item], object], items: Iterable[Item]) -> None:
        deque(self.map(work, items), maxlen=0)

    def sum(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Result:
        return reduce(add, self.map(work, items))
