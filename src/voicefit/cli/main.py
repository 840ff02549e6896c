"""The `voicefit` command. Commands import their work only when they run, so that `--help` is quick."""

import gc
import io
import logging
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module

from cyclopts import App, CycloptsError, Parameter

from voicefit.base import process
from voicefit.base.errors import UsageError, VoicefitError
from voicefit.cli import checking, comparing, exchanging, inspecting, learning, live, recognising
from voicefit.cli.console import log, logging_to_stderr

app = App(
    name="voicefit",
    help="Fit a speech recogniser to one person's voice, from seconds of speech.",
    version=lambda: import_module("importlib.metadata").version("voicefit"),
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
COMMANDS: tuple[Callable[..., None], ...] = (
    learning.demo,
    learning.adapt,
    recognising.transcribe,
    recognising.align,
    live.listen,
    live.enrol,
    learning.train,
    inspecting.score,
    comparing.compare,
    checking.check,
    inspecting.info,
    exchanging.import_,
    exchanging.export,
)
for rank, command in enumerate(COMMANDS):
    app.command(command, sort_key=rank)
app.register_install_completion_command()


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status: 0 for success, 1 for a failure, and 2 for a wrong call."""
    # Before NumPy loads, or its BLAS starts a pool of threads that spin and are never used.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # as `score` will read it, in any locale
    with logging_to_stderr() as console:
        try:
            app(arguments, exit_on_error=False, print_error=False)
            sys.stdout.flush()
        except (CycloptsError, UsageError) as error:
            log.error("%s", error)
            return 2
        except KeyboardInterrupt:
            return 130
        except BrokenPipeError:  # the reader has all that it wants, as with `head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
        except (VoicefitError, OSError) as error:
            log.error("%s", error)
        return int(console.worst >= logging.ERROR)


def run() -> int:
    """`main`, as a process of its own."""
    process.claim()
    try:
        return main()
    finally:
        gc.freeze()
