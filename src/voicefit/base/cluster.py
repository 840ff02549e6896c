"""Workers on a Dask cluster. The scheduler can redo any task, so a worker that dies costs only time."""

import io
import logging
import pickle
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass
from functools import partial
from importlib import import_module
from logging.handlers import QueueHandler
from pathlib import Path
from queue import SimpleQueue
from typing import Any, BinaryIO
from weakref import WeakKeyDictionary

from voicefit.base.cache import code_digest
from voicefit.base.errors import UsageError, VoicefitError
from voicefit.base.files import reason
from voicefit.base.workers import Resident, Workers, add_all, in_order, one_blas_thread, tree_sum

try:
    import cloudpickle
    import dask
    import distributed
except ImportError as error:
    raise VoicefitError("a cluster needs Dask.\nInstall voicefit[cluster], here and on its workers.") from error

log = logging.getLogger(__name__)
_CONNECT_SECONDS = 10


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    if not address.strip():  # Dask would start a cluster of its own
        raise UsageError("the cluster's address is empty.\nGive its scheduler's, as in tcp://10.0.0.1:8786.")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise VoicefitError(f"cannot reach a Dask scheduler at {address}: {reason(error)}.") from error
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"}):
        try:
            yield Cluster(client)
        except (distributed.KilledWorker, distributed.comm.CommClosedError, CancelledError) as error:
            raise VoicefitError(f"the cluster at {address} failed: {error}") from error


class Cluster(Workers):
    def __init__(self, client: Any) -> None:
        self._client = client
        self._sent: WeakKeyDictionary[Resident, tuple[str, dict[str, Any]]] = WeakKeyDictionary()
        self._addresses()
        # Sent by value, so that it runs where voicefit is missing.
        theirs = client.run(lambda: import_module("voicefit.base.cache").code_digest(), on_error="return")
        if others := [address for address, code in theirs.items() if code != code_digest()]:
            raise VoicefitError(f"the worker {others[0]} lacks this version of voicefit.\nInstall the same on all.")

    def map[Item, Result](self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        job = _Job(work)
        return map(_retold, in_order((self._submit(_telling, job, item) for item in items), lambda: 8 * self.jobs))

    def map_pinned[Item, Result](self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return map(_retold, in_order(self._pinned(_telling, work, items), lambda: sys.maxsize))

    def sum[Item, Result](
        self, work: Callable[[Item], Result], items: Iterable[Item], tick: Callable[[], None]
    ) -> Result:
        def noting(futures: Iterable[Any]) -> Iterator[Any]:
            for future in futures:  # waiting on the parts themselves would keep them all in the workers' memory
                future.add_done_callback(lambda _: tick())
                yield future

        total = partial(self._client.submit, add_all, pure=False, priority=1)
        return tree_sum(noting(self._pinned(_doing, work, items)), lambda parts: total(list(parts))).result()

    def on_each_machine(self, work: Callable[[], None]) -> None:
        work()
        if self._client.status == "running":
            self._client.run(work, on_error="ignore")

    def _addresses(self) -> list[str]:
        while not (threads := self._client.nthreads()):
            log.info("waiting for the cluster's first worker")
            self._client.wait_for_workers(1)
        self.jobs = sum(threads.values())
        return [address for address in sorted(threads) for _ in range(threads[address])]

    def _pinned[Item, Result](
        self, run: Callable[..., Any], work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Any]:
        job, listed, addresses = _Job(work), list(items), self._addresses()
        for i, item in enumerate(listed):
            home = addresses[i * len(addresses) // len(listed)]
            yield self._submit(run, job, item, workers=[home], allow_other_workers=True)

    def _submit(self, run: Callable[..., Any], job: _Job, item: object, **placing: Any) -> Any:
        data, parcels = self._pack((job, item))
        return self._client.submit(run, Parcel(data), parcels, pure=False, **placing)

    def _pack(self, content: object) -> tuple[bytes, dict[str, Any]]:
        """Its bytes, and the futures of all the residents that it holds."""
        parcels: dict[str, Any] = {}

        def name_of(resident: Resident) -> str:
            if resident not in self._sent:
                data, inner = self._pack(resident)
                future = self._client.submit(Parcel, data, pure=False)
                self._sent[resident] = future.key, inner | {future.key: future}
            name, needed = self._sent[resident]
            parcels.update(needed)
            return name

        _Packer(buffer := io.BytesIO(), content, name_of).dump(content)
        return buffer.getvalue(), parcels


@dataclass(frozen=True, eq=False)
class _Job(Resident):
    work: Callable[[Any], Any]


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: BinaryIO, content: object, name_of: Callable[[Resident], str]) -> None:
        super().__init__(file, protocol=4)
        self._content, self._name_of = content, name_of

    def persistent_id(self, item: object) -> str | None:
        return self._name_of(item) if isinstance(item, Resident) and item is not self._content else None

    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, Path):  # a worker has its own working folder
            return Path, (str(item.absolute()),)
        if is_dataclass(item) and hasattr(item, "__dict__") and not isinstance(item, type):  # less cached properties
            return object.__new__, (type(item),), {field.name: getattr(item, field.name) for field in fields(item)}
        return super().reducer_override(item)


class Parcel:
    """It travels as bytes, and each worker opens it once."""

    def __init__(self, data: bytes) -> None:
        self._data, self._content, self._lock = data, None, threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Parcel, (self._data,)

    def __sizeof__(self) -> int:
        return len(self._data)

    def open(self, parcels: dict[str, Parcel]) -> Any:
        class Opener(pickle.Unpickler):
            def persistent_load(self, name: str) -> Any:
                return parcels[name].open(parcels)

        with self._lock:
            if self._content is None:
                self._content = Opener(io.BytesIO(self._data)).load()
        return self._content


def _doing(task: Parcel, parcels: dict[str, Parcel]) -> Any:
    job, item = task.open(parcels)
    with one_blas_thread():
        return job.work(item)


def _telling(task: Parcel, parcels: dict[str, Parcel]) -> tuple[Any, list[logging.LogRecord]]:
    """The result, and what was logged on the way."""
    queue: SimpleQueue[logging.LogRecord] = SimpleQueue()
    logger, handler, thread = logging.getLogger("voicefit"), QueueHandler(queue), threading.get_ident()
    handler.addFilter(lambda record: record.thread == thread and not hasattr(record, "progress"))
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        return _doing(task, parcels), [queue.get() for _ in range(queue.qsize())]
    finally:
        logger.removeHandler(handler)


def _retold[Result](told: tuple[Result, list[logging.LogRecord]]) -> Result:
    for record in told[1]:
        logging.getLogger(record.name).log(record.levelno, "%s", record.getMessage())
    return told[0]
