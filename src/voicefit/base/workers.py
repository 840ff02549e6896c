"""Running work on several cores, with results that do not depend on how many."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, partial, reduce
from itertools import chain, islice
from operator import add

from threadpoolctl import ThreadpoolController

from voicefit.base.errors import UsageError, VoicefitError

_BRANCHES = 8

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


class Resident:
    """Marks what never changes and is large, so that a cluster is sent it once. It is told by its identity."""


class Workers:
    """`jobs` threads (default: one a core). With one job, all work stays on the caller's thread.

    Work must be a pure function of its item, as a cluster may run it anywhere, and more than once.
    """

    def __init__(self, jobs: int | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise UsageError(f"jobs is {jobs}; it must be 1 or more.")
        self.jobs = jobs or os.process_cpu_count() or 1  # a batch system may allow only some of the machine's cores

    def map[Item, Result](self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Results in the order of `items`. Few are computed ahead, which bounds memory."""
        with one_blas_thread():
            if self.jobs == 1:
                yield from map(work, items)
                return
            executor = ThreadPoolExecutor(self.jobs)
            try:
                yield from in_order((executor.submit(work, item) for item in items), lambda: 3 * self.jobs)
            finally:
                executor.shutdown(cancel_futures=True)

    def attempt[Item, Result](
        self, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result | VoicefitError]:
        """As `map`, but a bad item gives its error in place of a result, and the rest are still done."""
        return self.map(partial(attempted, work), items)

    def map_pinned[Item, Result](self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """As `map`, for small results. An item goes to the machine that had its place last time, and has its files."""
        return self.map(work, items)

    def sum[Item, Result](
        self, work: Callable[[Item], Result], items: Iterable[Item], tick: Callable[[], None]
    ) -> Result:
        """Pinned, and added in a fixed tree. `tick` is called as each item is done."""
        return tree_sum(ticking(self.map(work, items), tick), add_all)

    def on_each_machine(self, work: Callable[[], None]) -> None:
        work()


@contextmanager
def open_workers(jobs: int | None, cluster: str | None) -> Iterator[Workers]:
    if cluster is None:
        yield Workers(jobs)
        return
    from voicefit.base.cluster import connected  # only now, as it imports Dask

    with connected(cluster) as workers:
        yield workers


def attempted[Item, Result](work: Callable[[Item], Result], item: Item) -> Result | VoicefitError:
    try:
        return work(item)
    except VoicefitError as error:
        return error


def in_order[Result](futures: Iterable[Future[Result]], ahead: Callable[[], int]) -> Iterator[Result]:
    pending: deque[Future[Result]] = deque()
    for future in futures:
        pending.append(future)
        if len(pending) > ahead():
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def ticking[Item](items: Iterable[Item], tick: Callable[[], None]) -> Iterator[Item]:
    for item in items:
        tick()
        yield item


def add_all[Result](parts: Iterable[Result]) -> Result:
    return reduce(add, parts)


def tree_sum[Result](parts: Iterable[Result], total: Callable[[Iterable[Result]], Result]) -> Result:
    """Neighbours are added first, so a cluster does most of it where the parts were made."""
    rest = iter(parts)
    sums = (total(chain([first], islice(rest, _BRANCHES - 1))) for first in rest)
    head = deque(islice(sums, 2))
    return head.pop() if len(head) == 1 else tree_sum(chain((head.popleft() for _ in range(2)), sums), total)
