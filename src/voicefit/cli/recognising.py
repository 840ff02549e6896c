"""`transcribe` and `align`."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Annotated

import voicefit
from voicefit.base.errors import UsageError, VoicefitError
from voicefit.cli.console import log, report
from voicefit.cli.options import (
    BUNDLED,
    EVERY_TIER,
    OUTPUT,
    Cluster,
    Corpus,
    Format,
    GrammarFile,
    Jobs,
    LanguageModel,
    ModelChoice,
    ProfileSource,
    Threshold,
    TierChoice,
)

if TYPE_CHECKING:
    from voicefit.corpus.utterance import Utterance


def transcribe(
    corpus: Corpus,
    /,
    *,
    profile: ProfileSource = None,
    lm: LanguageModel = None,
    grammar: GrammarFile = None,
    threshold: Threshold = None,
    beam: float | None = None,
    lm_weight: float | None = None,
    word_penalty: float | None = None,
    max_active: int | None = None,
    output: Annotated[Path | None, OUTPUT] = None,
    form: Format = None,
    tiers: TierChoice = EVERY_TIER,
    choice: ModelChoice = BUNDLED,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Print `UTTERANCE word word ...` for each recording.

    Parameters
    ----------
    beam
        Wider is slower and makes fewer search errors. `info` shows the defaults of this and the next three.
    lm_weight
        The weight of the language model against the sound.
    word_penalty
        Higher gives fewer words.
    max_active
        The most hypotheses to follow at once.
    output
        Write to this file: `.json`, `.ctm`, `.csv`, `.TextGrid`, `.srt`, `.vtt`, or else text.
    """
    from voicefit.api.profiles import profile_finder
    from voicefit.formats.outputs import Output
    from voicefit.formats.transcripts import text_lines

    if form and not output:
        raise UsageError("--format writes a folder.\nName it with -o.")
    target, utterances = output and Output.chosen(output, form, aligned=False), tiers.read(corpus)
    if target:
        target.require_room(utterances, [*_files(profile), lm, grammar, *vars(choice).values()])
    recognizer = voicefit.Recognizer(
        choice.load(lm, grammar),
        threshold=threshold,
        beam=beam,
        lm_weight=lm_weight,
        word_penalty=word_penalty,
        max_active=max_active,
    )
    recognizer.prepare()
    if choice.lexicon:
        from voicefit.model.vocabulary import vocabulary_gaps

        if unlisted := vocabulary_gaps(recognizer.model)[1]:  # the network has told of the others
            log.info("%s", unlisted)
    hear = partial(recognizer.transcribe, confidence=bool(target and target.has_confidence))
    spoken = _batch(
        "transcribing", hear, utterances, profile_finder(recognizer.model, profile, utterances), jobs, cluster
    )
    if target:
        target.write(spoken, report)
    else:
        for line in text_lines(spoken, aligned=False):
            print(line, flush=True)


def align(
    corpus: Corpus,
    /,
    *,
    output: Annotated[Path, OUTPUT],
    profile: ProfileSource = None,
    adapt: bool = False,
    trust_transcripts: bool = False,
    no_original_tiers: bool = False,
    form: Format = None,
    tiers: TierChoice = EVERY_TIER,
    choice: ModelChoice = BUNDLED,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Write a TextGrid of words and phones for each recording, and print the stretches most worth checking.

    Parameters
    ----------
    output
        The folder to write to, in the layout of the input; or one file, in the format that its extension names.
    adapt
        First enrol each speaker on these very recordings.
    trust_transcripts
        Faster: hold recordings of up to a minute to their transcripts, with no confidences or stretches to check.
    no_original_tiers
        Leave the input's own tiers out of the TextGrids.
    """
    from voicefit.api.profiles import profile_finder
    from voicefit.api.review import Review
    from voicefit.formats.outputs import Output

    if adapt and profile:
        raise UsageError("--adapt makes its own profiles.\nLeave out --adapt or --profile.")
    target, utterances = Output.chosen(output, form, True, not no_original_tiers), tiers.read(corpus)
    target.require_room(utterances, [*_files(profile), *vars(choice).values()])
    recognizer, review = voicefit.Recognizer(choice.load()), Review()
    if adapt:
        from voicefit.api.adapting import enrolled_profiles

        profile_of = enrolled_profiles(recognizer.model, utterances, jobs, cluster)
    else:
        profile_of = profile_finder(recognizer.model, profile, utterances)
    place = partial(recognizer.align, trust_transcript=trust_transcripts)
    spoken = _batch("aligning", lambda u, own: place(u, u.text(), own), utterances, profile_of, jobs, cluster)
    written = target.write(review.noting(spoken), report)
    review.report_words(target, [choice.lexicon, choice.extra_lexicon])
    log.info("wrote %s", f"{written} {target.form} files to {output}" if target.is_folder or not written else output)
    if doubts := review.worth_checking():
        log.info("the stretches most worth checking:")
    for name, doubt in doubts:
        print(
            f"{name}\t{doubt.start:.2f}\t{doubt.end:.2f}\t{doubt.kind}\t{shorten(doubt.text, 60, placeholder=' ...')}"
        )


def _files(profile: Path | None) -> list[Path | None]:
    return [profile, *(profile.glob("*.profile") if profile else ())]


def _batch(
    label: str,
    work: Callable[[Utterance, voicefit.Profile | None], voicefit.Result],
    utterances: list[Utterance],
    profile_of: Callable[[str], voicefit.Profile | None],
    jobs: int | None,
    cluster: str | None,
) -> Iterator[tuple[Utterance, voicefit.Result]]:
    from voicefit.base.progress import counted
    from voicefit.base.workers import open_workers

    with open_workers(jobs, cluster) as workers:
        outcomes = workers.attempt(lambda pair: work(*pair), ((u, profile_of(u.speaker)) for u in utterances))
        for outcome, utterance in zip(counted(outcomes, len(utterances), label), utterances, strict=True):
            if isinstance(outcome, VoicefitError):
                report(outcome)
            else:
                yield utterance, outcome
