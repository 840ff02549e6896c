"""`compare`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import voicefit
from voicefit.base.errors import UsageError
from voicefit.base.files import require_output_files
from voicefit.cli.console import log, print_table, report
from voicefit.cli.options import BUNDLED, EVERY_TIER, OUTPUT, GrammarFile, Jobs, LanguageModel, ModelChoice, TierChoice

_MOST_CONFUSIONS = 20  # printed; the report has them all


def compare(
    enrolment: Path,
    tests: Path | None = None,
    /,
    *,
    method: Annotated[tuple[str, ...] | None, Parameter(consume_multiple=True)] = None,
    seconds: str = "5,10,20,40",
    output: Annotated[Path | None, OUTPUT] = None,
    lm: LanguageModel = None,
    grammar: GrammarFile = None,
    beam: float | None = None,
    lm_weight: float | None = None,
    trust_transcripts: bool = False,
    tiers: TierChoice = EVERY_TIER,
    choice: ModelChoice = BUNDLED,
    jobs: Jobs = None,
) -> None:
    """Compare adaptation methods on your own speech.

    Parameters
    ----------
    enrolment
        A corpus to enrol on. Given alone, it is cross-validated within each speaker.
    tests
        Other speech by the same speakers, to count errors on.
    method
        The methods to compare. A setting may list values, as in `mllr-pca:dims=8,12`. Left out, four that suit the
        model.
    seconds
        The lengths of audio to enrol on.
    output
        An HTML page to write. The same figures go beside it, in a `.json` file.
    beam
        As for `transcribe`.
    lm_weight
        As for `transcribe`.
    trust_transcripts
        As for `adapt`.
    """
    from voicefit.corpus.utterance import files_of

    try:
        lengths = [float(length) for length in seconds.split(",")]
    except ValueError:
        raise UsageError(f"--seconds is '{seconds}'; give numbers joined by commas, such as 5,10,20.") from None
    enrolled, tested = tiers.read(enrolment), tiers.read(tests) if tests else None
    outputs = list(dict.fromkeys([output, output.parent / f"{output.stem}.json"])) if output else []
    require_output_files(outputs, [*files_of(enrolled + (tested or [])), lm, grammar, *vars(choice).values()])
    result = voicefit.compare(
        choice.load(lm, grammar),
        enrolled,
        tested,
        methods=method,
        seconds=lengths,
        beam=beam,
        lm_weight=lm_weight,
        trust_transcripts=trust_transcripts,
        jobs=jobs,
        on_error=report,
    )
    print_table(result.table())
    if confused := result.confusion_table():
        print()
        print_table(confused[: 1 + _MOST_CONFUSIONS])
    for path in outputs:
        voicefit.write_report(path, result)
        log.info("wrote %s", path)
