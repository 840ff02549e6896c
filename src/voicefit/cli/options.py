"""Options that several commands share."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

import voicefit
from voicefit.base.errors import UsageError

if TYPE_CHECKING:
    from voicefit.corpus.utterance import Utterance

Corpus = Annotated[
    list[Path], Parameter(help="Audio files, folders of audio with same-named transcripts, or Kaldi data folders.")
]
Jobs = Annotated[int | None, Parameter(help="Threads to use. The default is one for each core.")]
ProfileSource = Annotated[
    Path | None, Parameter(help="A profile for every speaker, or a folder that holds SPEAKER.profile for each.")
]
ExtraLexicon = Annotated[Path | None, Parameter(help="Pronunciations to add.")]
AsJson = Annotated[bool, Parameter(name="--json", help="Print JSON.", show_default=False)]
OUTPUT = Parameter(name=["--output", "-o"])


@Parameter(name="*")
@dataclass(frozen=True)
class ModelChoice:
    model: Annotated[Path | None, Parameter(help="A model file. The default is the bundled US English one.")] = None
    lexicon: Annotated[Path | None, Parameter(help="Pronunciations to use in place of the model's.")] = None
    extra_lexicon: ExtraLexicon = None

    def load(self, lm: Path | None = None) -> "voicefit.Model":
        return voicefit.load_model(self.model, lexicon=self.lexicon, extra_lexicon=self.extra_lexicon, lm=lm)


BUNDLED = ModelChoice()


def require_output_folder(output: Path) -> None:
    if output.exists() and not output.is_dir():
        raise UsageError(f"{output} is a file, and this command writes a folder.")


def require_output_file(output: Path, utterances: Iterable["Utterance"], *others: Path | None) -> None:
    """Refuse, before any long work, to write over a folder or an input."""
    if output.is_dir():
        raise UsageError(f"{output} is a folder, and this command writes one file.")
    if output.exists():
        inputs = [*others, *(path for utterance in utterances for path in utterance.files)]
        if any(path and path.exists() and path.samefile(output) for path in inputs):
            raise UsageError(f"{output} is an input of this command, and would be overwritten.\nGive another name.")
