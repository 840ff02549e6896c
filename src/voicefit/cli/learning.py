"""`demo`, `adapt` and `train`."""

from pathlib import Path
from typing import Annotated

import voicefit
from voicefit.base.errors import UsageError, VoicefitError
from voicefit.base.files import require_output_files, require_output_folder
from voicefit.cli.console import log, report
from voicefit.cli.options import (
    BUNDLED,
    EVERY_TIER,
    OUTPUT,
    Cluster,
    Corpus,
    ExtraLexicon,
    GrammarFile,
    Jobs,
    LanguageModel,
    ModelChoice,
    TierChoice,
)
from voicefit.cli.verdicts import save_and_report


def demo(*, output: Annotated[Path | None, OUTPUT] = None, jobs: Jobs = None) -> None:
    """Enrol a bundled voice, and show the errors before and after.

    Parameters
    ----------
    output
        A folder in which to keep the profile and both transcriptions.
    """
    from voicefit.demo import run_demo

    if output:
        require_output_folder(output)
    run = run_demo(output, jobs)
    first = next(iter(run.said))
    print(
        f"said:    {run.said[first].strip()}\nbefore:  {run.heard_before[first]}\nafter:   {run.heard_after[first]}\n"
    )
    for name, result in (("before:", run.before), ("after:", run.after)):
        print(f"{name:8} {result.errors} errors in {result.words} words ({result.wer:.1f}%)")
    print(f"profile: {run.profile_bytes / 1000:.0f} kB, from {run.profile.speech_seconds:.0f} s of speech")
    print(f"time:    {run.enrol_seconds:.1f} s to enrol, {run.total_seconds:.1f} s in all")


def adapt(
    corpus: Corpus,
    /,
    *,
    output: Annotated[Path | None, OUTPUT] = None,
    method: str | None = None,
    keep: bool = False,
    update: Path | None = None,
    lm: LanguageModel = None,
    grammar: GrammarFile = None,
    no_check: bool = False,
    trust_transcripts: bool = False,
    tiers: TierChoice = EVERY_TIER,
    choice: ModelChoice = BUNDLED,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Write a profile for each speaker, and say whether it helped. Audio with no transcript is recognised first.

    Parameters
    ----------
    output
        The folder for SPEAKER.profile. It may be left out with `--update`.
    method
        Methods joined by `+`, each with optional settings, as in `fmllr+map:tau=20`. The default is `auto`, or for
        an update what the profile was made with.
    keep
        Keep the speech's features and transcripts in each profile, so that it can be updated.
    update
        A folder of profiles made with `--keep`, to add this speech to. The old audio is not needed.
    no_check
        Do not count errors before and after, which takes most of the time.
    trust_transcripts
        Use every recording that aligns, even one that does not sound like its transcript.
    """
    if not (output := output or update):
        raise UsageError("there is no folder for the profiles.\nGive one with -o, or with --update to add to them.")
    require_output_folder(output)
    model = choice.load(lm, grammar)
    checks = {"check": not no_check, "trust_transcripts": trust_transcripts}
    profiles = voicefit.adapt_speakers(
        model,
        tiers.read(corpus),
        method,
        keep=keep,
        update=update,
        **checks,
        jobs=jobs,
        cluster=cluster,
        on_error=report,
    )
    for profile in profiles:
        try:
            save_and_report(profile, output)
        except VoicefitError as error:
            report(error)


def train(
    corpus: Corpus,
    /,
    *,
    lexicon: Path,
    output: Annotated[Path, OUTPUT],
    recipe: str = "default",
    lm: LanguageModel = None,
    language: str | None = None,
    states: int | None = None,
    gaussians: int | None = None,
    extra_lexicon: ExtraLexicon = None,
    tiers: TierChoice = EVERY_TIER,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Train a model on transcribed speech.

    Parameters
    ----------
    lexicon
        Lines of `word PHONE PHONE ...`; or `graphemes`, to use letters as phones.
    output
        The model file to write.
    recipe
        The name of a recipe, or a TOML file.
    language
        The code of the language in which to read numbers. Left out, `en` if the lexicon has English numbers.
    states
        Tied states. Left out, the number follows the data.
    gaussians
        Gaussians in all. Left out, the number follows the data.
    """
    from voicefit.corpus.utterance import files_of

    utterances = tiers.read(corpus)
    require_output_files([output], [*files_of(utterances), lexicon, extra_lexicon, lm, Path(recipe)])
    model = voicefit.train(
        utterances,
        lexicon,
        recipe=recipe,
        lm=lm,
        language=language,
        extra_lexicon=extra_lexicon,
        states=states,
        gaussians=gaussians,
        jobs=jobs,
        cluster=cluster,
        on_error=report,
    )
    model.save(output)
    log.info("wrote %s", output)
