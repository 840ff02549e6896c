"""Options that several commands share."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

import voicefit
from voicefit.base.errors import UsageError

if TYPE_CHECKING:
    from voicefit.corpus.utterance import Utterance

Corpus = Annotated[
    list[Path],
    Parameter(help="Audio files, folders of audio with same-named transcripts, manifests, or Kaldi data folders."),
]
Jobs = Annotated[int | None, Parameter(help="Threads to use. The default is one for each core.")]
Cluster = Annotated[str | None, Parameter(help="The address of a Dask scheduler, whose workers do the work.")]
ProfileSource = Annotated[
    Path | None, Parameter(help="A profile for every speaker, or a folder that holds SPEAKER.profile for each.")
]
ExtraLexicon = Annotated[Path | None, Parameter(help="Pronunciations to add.")]
LanguageModel = Annotated[
    Path | None, Parameter(help="An n-gram, as ARPA or Sphinx's .lm.bin, or plain text to make one from.")
]
GrammarFile = Annotated[Path | None, Parameter(help="The commands that may be said: a phrase a line, or JSGF.")]
Threshold = Annotated[
    float | None, Parameter(help="The confidence, from 0 to 1, under which a command is no match. The default is 0.5.")
]
AsJson = Annotated[bool, Parameter(name="--json", help="Print JSON.", show_default=False)]
Format = Annotated[
    str | None,
    Parameter(
        name="--format",
        help="Write a folder with a file for each recording: txt, json, ctm, csv, TextGrid, srt or vtt.",
    ),
]
OUTPUT = Parameter(name=["--output", "-o"])


@Parameter(name="*")
@dataclass(frozen=True)
class ModelChoice:
    model: Annotated[
        Path | None, Parameter(help="A model file, or a bundled one: en-us (the default) or en-neural.")
    ] = None
    lexicon: Annotated[Path | None, Parameter(help="Pronunciations to use in place of the model's.")] = None
    extra_lexicon: ExtraLexicon = None
    encoder: Annotated[Path | None, Parameter(help="A folder with the weights of the model's neural encoder.")] = None

    def load(self, lm: Path | None = None, grammar: Path | None = None) -> voicefit.Model:
        return voicefit.load_model(
            self.model,
            lexicon=self.lexicon,
            extra_lexicon=self.extra_lexicon,
            lm=lm,
            grammar=grammar,
            encoder=self.encoder,
        )


BUNDLED = ModelChoice()


@Parameter(name="*")
@dataclass(frozen=True)
class TierChoice:
    speaker: Annotated[
        tuple[str, ...],
        Parameter(help="TIER=NAME: whose speech a tier holds. NAME may use {folder}, {recording} and {tier}."),
    ] = ()
    channel: Annotated[
        tuple[str, ...], Parameter(help="N, or TIER=N for one tier: the channel to hear; 1 is the left.")
    ] = ()
    skip_tier: Annotated[tuple[str, ...], Parameter(help="A tier that holds no speech to use.")] = ()

    def read(self, corpus: Path | list[Path]) -> list[Utterance]:
        channels = _pairs(
            "--channel", tuple(filterfalse(str.isdecimal, self.channel)), "NUMBER or TIER=NUMBER", str.isdecimal
        )
        return voicefit.read_corpus(
            corpus,
            speakers=_pairs("--speaker", self.speaker, "TIER=NAME", bool),
            channels={tier: int(number) for tier, number in channels.items()},
            skip_tiers=self.skip_tier,
            channel=next(map(int, filter(str.isdecimal, reversed(self.channel))), None),
        )


EVERY_TIER = TierChoice()


def _pairs(option: str, given: tuple[str, ...], form: str, is_value: Callable[[str], bool]) -> dict[str, str]:
    pairs = [text.rpartition("=")[::2] for text in given]
    for text, (key, value) in zip(given, pairs, strict=True):
        if not (key and is_value(value)):
            raise UsageError(f"{option} is '{text}'.\nWrite {form}.")
    return dict(pairs)
