"""Progress bars, for a terminal."""

import sys

import rich.console
import rich.progress

from voicefit.base.progress import Progress


class Bars:
    """While any is shown, other output to the terminal passes above it."""

    def __init__(self) -> None:
        self._tasks: dict[Progress, rich.progress.TaskID] = {}
        self._display = rich.progress.Progress(
            rich.progress.BarColumn(20),
            rich.progress.TextColumn("{task.description}", markup=False),
            console=rich.console.Console(file=sys.stderr, soft_wrap=True),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
        )

    def show(self, progress: Progress, text: str) -> None:
        if progress not in self._tasks:
            self._tasks[progress] = self._display.add_task(text, total=progress.total)
            self._display.start()
        self._display.update(self._tasks[progress], description=text, completed=progress.done)
        if progress.ended:
            self._display.remove_task(self._tasks.pop(progress))
        if not self._tasks:
            self.close()

    def close(self) -> None:
        self._display.stop()
