"""Running a program and measuring it, and printing tables. The benchmarks share these."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO

VOICEFIT = (sys.executable, "-m", "voicefit")
KALDI_SIZES = {"an4": (300, 1500), "learners": (1500, 10_000), "books": (2000, 15_000)}  # tied states, Gaussians


@dataclass(frozen=True, order=True)
class Cost:
    cpu: float  # seconds, user and system, of the whole process
    wall: float
    megabytes: float  # peak resident memory


def measure(*command: object, stdin: IO[bytes] | None = None, **environment: str) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdin=stdin, stdout=sys.stderr, env=os.environ | environment)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"failed: {process.args}")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss / 1024)


def print_table(header: list[str], rows: Iterable[Iterable[object]]) -> None:
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
