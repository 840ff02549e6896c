"""One recording in a corpus."""

from dataclasses import dataclass
from pathlib import Path

from voicefit.base.errors import VoicefitError
from voicefit.base.files import read_text
from voicefit.corpus.audio import Audio, load_audio


@dataclass(frozen=True)
class Utterance:
    name: str  # unique in its corpus, with no white space
    speaker: str
    audio: Path
    transcript: str | Path | None  # the text itself, or the file that holds it
    place: str  # where its outputs go under an output folder, less the extension
    fault: str = ""  # why its audio must not be opened
    files: tuple[Path, ...] = ()  # all that it is read from, which no output may replace

    def load(self, rate: int) -> Audio:
        if self.fault:
            raise VoicefitError(self.fault)
        return load_audio(self.audio, rate)

    def text(self) -> str:
        if self.transcript is None:
            raise VoicefitError(
                self.fault
                or f"{self.audio} has no transcript.\n"
                "Put its words in a .txt or .lab file of the same name or, in a Kaldi data folder, in `text`."
            )
        return read_text(self.transcript) if isinstance(self.transcript, Path) else self.transcript
