"""Running a program and measuring it, and printing tables. The benchmarks share these."""

import compileall
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import IO

VOICEFIT = (sys.executable, "-m", "voicefit")
KALDI_SIZES = {"an4": (300, 1500), "learners": (1500, 10_000), "books": (2000, 15_000)}  # tied states, Gaussians


@dataclass(frozen=True, order=True)
class Cost:
    cpu: float  # seconds, user and system, of the whole process
    wall: float
    megabytes: float  # peak resident memory


def measure(*command: object, stdin: IO[bytes] | None = None, **environment: str) -> Cost:
    """Through a small launcher, since a process's peak memory starts at its parent's."""
    launcher = [sys.executable, "-I", __file__, *map(str, command)]
    done = subprocess.run(launcher, stdin=stdin, stdout=subprocess.PIPE, env=os.environ | environment)
    if done.returncode:
        sys.exit(f"failed: {command}")
    return Cost(*map(float, done.stdout.split()))


def compile_bytecode() -> None:
    """As an installer does. A checkout may otherwise be compiled at every start."""
    compileall.compile_dir(Path(find_spec("voicefit").origin).parent, quiet=1)


def print_table(header: list[str], rows: Iterable[Iterable[object]]) -> None:
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


if __name__ == "__main__":
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=sys.stderr).pid, 0)
    print(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss / 1024)
    sys.exit(status != 0)
