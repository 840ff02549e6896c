"""Where a batch's results go, and in what format: one file for all, or a folder with a file for each recording."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from voicefit.base.errors import UsageError, VoicefitError, stop_at
from voicefit.base.files import PathLike, require_output_files, require_output_folder, write_lines
from voicefit.corpus.utterance import Utterance, files_of
from voicefit.formats.subtitles import srt_lines, vtt_lines
from voicefit.formats.textgrid import write_recording
from voicefit.formats.transcripts import Spoken, csv_lines, ctm_lines, json_lines, text_lines

_LINES = {"txt": text_lines, "json": json_lines, "ctm": ctm_lines, "csv": csv_lines, "srt": srt_lines, "vtt": vtt_lines}
_TEXTGRID = "TextGrid"
_FORMATS = {name.lower(): name for name in (*_LINES, _TEXTGRID)}
_OF_ONE_RECORDING = (_TEXTGRID, "srt", "vtt")


@dataclass(frozen=True)
class Output:
    path: Path
    form: str
    is_folder: bool
    aligned: bool
    originals: bool = True  # whether a TextGrid keeps its input's tiers

    @classmethod
    def chosen(cls, path: Path, form: str | None, aligned: bool, originals: bool = True) -> Output:
        """Naming the `form` asks for a folder. So does an alignment's path, if its extension names no format."""
        if form and form.lower().lstrip(".") not in _FORMATS:
            raise UsageError(f"there is no format '{form}'.\nGive one of {', '.join(_FORMATS.values())}.")
        named = None if path.is_dir() else _FORMATS.get(path.suffix[1:].lower())
        if form or (aligned and not named):
            return cls(path, _FORMATS[(form or _TEXTGRID).lower().lstrip(".")], True, aligned, originals)
        return cls(path, named or "txt", False, aligned, originals)

    @property
    def has_confidence(self) -> bool:
        return self.form not in ("txt", *_OF_ONE_RECORDING)

    def require_room(self, utterances: list[Utterance], others: Iterable[Path | None] = ()) -> None:
        """Refuse, before any long work, what could not be written or would replace an input."""
        places = {utterance.place for utterance in utterances}
        if self.is_folder:
            require_output_folder(self.path)
        elif self.form in _OF_ONE_RECORDING and len(places) > 1:
            raise UsageError(
                f"a .{self.form} file holds one recording, and there are {len(places)}.\n"
                f"Give --format {self.form}, and a folder to -o."
            )
        require_output_files(map(self._path_for, places), [*others, *files_of(utterances)])

    def write(self, spoken: Iterable[Spoken], on_error: Callable[[VoicefitError], None] = stop_at) -> int:
        """A recording's utterances must come together. Returns the number of files written."""
        written = 0
        for path, some in groupby(spoken, lambda pair: self._path_for(pair[0].place)):
            try:
                if self.form == _TEXTGRID:
                    write_recording(path, list(some), self.aligned, self.originals)
                else:
                    write_lines(path, _LINES[self.form](list(some), self.aligned))
                written += 1
            except VoicefitError as error:
                on_error(error)
        return written

    def _path_for(self, place: str) -> Path:
        return self.path / f"{place}.{self.form}" if self.is_folder else self.path


def write_results(path: PathLike, spoken: Iterable[Spoken], format: str | None = None) -> None:
    """Write (utterance, result) pairs to one file, as its extension says, or with `format` to a folder of files."""
    pairs = sorted(spoken, key=lambda pair: (pair[0].place, pair[0].start))
    output = Output.chosen(Path(path), format, any(word.phones for _, result in pairs for word in result.words))
    output.require_room([utterance for utterance, _ in pairs])
    output.write(pairs)
