"""`transcribe` and `align`."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import voicefit
from voicefit.base.errors import UsageError, VoicefitError
from voicefit.base.files import write_text
from voicefit.cli.console import log, report
from voicefit.cli.options import (
    BUNDLED,
    OUTPUT,
    Corpus,
    Jobs,
    ModelChoice,
    ProfileSource,
    require_output_file,
    require_output_folder,
)

if TYPE_CHECKING:
    from voicefit.corpus.utterance import Utterance

Done = TypeVar("Done")


def transcribe(
    corpus: Corpus,
    /,
    *,
    profile: ProfileSource = None,
    lm: Path | None = None,
    beam: float | None = None,
    lm_weight: float | None = None,
    word_penalty: float | None = None,
    max_active: int | None = None,
    output: Annotated[Path | None, OUTPUT] = None,
    choice: ModelChoice = BUNDLED,
    jobs: Jobs = None,
) -> None:
    """Print `UTTERANCE word word ...` for each recording.

    Parameters
    ----------
    lm
        An n-gram in the ARPA format, in place of the model's.
    beam
        Wider is slower and makes fewer search errors. `info` shows the defaults of this and the next three.
    lm_weight
        The weight of the language model against the sound.
    word_penalty
        Higher gives fewer words.
    max_active
        The most hypotheses to follow at once.
    output
        Write to this file. With `.json` or `.ctm`, each word has its times and confidence.
    """
    from voicefit.api.profiles import profile_finder
    from voicefit.formats.transcripts import format_for

    form, utterances = format_for(output), voicefit.read_corpus(corpus)
    if output:
        require_output_file(output, utterances, profile, lm, *vars(choice).values())
    recognizer = voicefit.Recognizer(
        choice.load(lm), beam=beam, lm_weight=lm_weight, word_penalty=word_penalty, max_active=max_active
    )
    recognizer.prepare()

    def hear(utterance: "Utterance", own: "voicefit.Profile | None") -> tuple[str, "voicefit.Result"]:
        return utterance.name, recognizer.transcribe(utterance, own, confidence=form.needs_confidence)

    results = _batch(hear, utterances, profile_finder(recognizer.model, profile, utterances), jobs)
    if not output:
        for line in form.lines(results):
            print(line, flush=True)
    elif finished := list(results):
        write_text(output, "".join(f"{line}\n" for line in form.lines(finished)))


def align(
    corpus: Corpus,
    /,
    *,
    output: Annotated[Path, OUTPUT],
    profile: ProfileSource = None,
    adapt: bool = False,
    choice: ModelChoice = BUNDLED,
    jobs: Jobs = None,
) -> None:
    """Write a TextGrid of words and phones for each recording.

    Parameters
    ----------
    output
        The folder to write to, in the layout of the input.
    adapt
        First enrol each speaker on these very recordings.
    """
    from voicefit.api.profiles import enrolled_profiles, profile_finder
    from voicefit.formats.textgrid import require_replaceable

    if adapt and profile:
        raise UsageError("--adapt makes its own profiles.\nLeave out --adapt or --profile.")
    require_output_folder(output)
    utterances, recognizer = voicefit.read_corpus(corpus), voicefit.Recognizer(choice.load())

    def write(utterance: "Utterance", own: "voicefit.Profile | None") -> list[str]:
        path = output / f"{utterance.place}.TextGrid"
        require_replaceable(path)
        result = recognizer.align(utterance, utterance.text(), own)
        voicefit.write_textgrid(path, result)
        return result.unknown_words

    if adapt:
        profile_of = enrolled_profiles(recognizer.model, utterances, jobs)
    else:
        profile_of = profile_finder(recognizer.model, profile, utterances)
    unknown = list(_batch(write, utterances, profile_of, jobs))
    if words := list(dict.fromkeys(word for some in unknown for word in some)):
        log.warning(
            "%d words are not in the lexicon, and have the phone spn: %s\nGive their phones with --extra-lexicon.",
            len(words),
            " ".join(words[:20]),
        )
    log.info("wrote %d of %d TextGrids to %s", len(unknown), len(utterances), output)


def _batch(
    work: Callable[["Utterance", "voicefit.Profile | None"], Done],
    utterances: list["Utterance"],
    profile_of: Callable[[str], "voicefit.Profile | None"],
    jobs: int | None,
) -> Iterator[Done]:
    from voicefit.base.workers import Workers

    for outcome in Workers(jobs).attempt(lambda u: work(u, profile_of(u.speaker)), utterances):
        if isinstance(outcome, VoicefitError):
            report(outcome)
        else:
            yield outcome
