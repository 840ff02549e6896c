"""Comparing adaptation methods on a user's own speech."""

import json
import math
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path

from voicefit.adaptation.chains import COMPARED, expand_lists, kind_of, parse_chain
from voicefit.base.errors import UsageError, VoicefitError, stop_at
from voicefit.base.files import PathLike, write_text
from voicefit.base.progress import counted
from voicefit.base.workers import Workers
from voicefit.corpus.reading import CorpusLike, read_corpus
from voicefit.enrolment.enrol import Enroller
from voicefit.enrolment.marking import unit_of
from voicefit.evaluation.grid import Condition, run_trial
from voicefit.evaluation.page import report_page
from voicefit.evaluation.report import Report, summarise
from voicefit.evaluation.trials import cross_validation_trials, paired_trials
from voicefit.model.model import Model
from voicefit.search.network import network_for

Lengths = Iterable[float]

_MOST_CELLS = 2000


def compare(
    model: Model,
    enrolment: CorpusLike,
    tests: CorpusLike | None = None,
    *,
    methods: Iterable[str | tuple[str, Lengths]] | None = None,
    seconds: Lengths = (5, 10, 20, 40),
    beam: float | None = None,
    lm_weight: float | None = None,
    trust_transcripts: bool = False,
    jobs: int | None = None,
    on_error: Callable[[VoicefitError], None] = stop_at,
) -> Report:
    """Enrol each speaker with each method on their first so many `seconds` of audio, and count errors on `tests`.

    With no `tests`, cross-validate within each speaker. A setting may list values, as in `mllr-pca:dims=8,12`, and a
    method paired with its own lengths runs at those alone. With no `methods`, four that suit the model are compared.
    """
    methods = COMPARED[kind_of(model)] if methods is None else methods
    conditions = _conditions(model, [methods] if isinstance(methods, str) else methods, list(seconds))
    corpus, workers = read_corpus(enrolment), Workers(jobs)
    trials = cross_validation_trials(corpus) if tests is None else paired_trials(corpus, read_corpus(tests))
    network = network_for(model, model.search.overridden(beam=beam, lm_weight=lm_weight))
    told: set[str] = set()

    def tell_once(error: VoicefitError) -> None:
        if str(error) not in told:  # every fold meets the same bad file
            told.add(str(error))
            on_error(error)

    run = partial(run_trial, Enroller(model, False, trust_transcripts, tell_once), network, conditions)
    results = list(counted(workers.map(run, trials), len(trials), "comparing"))
    return summarise(model.fingerprint, tests is None, unit_of(network), conditions, results)


def write_report(path: PathLike, report: Report) -> None:
    """Write JSON if the name ends in `.json`, and otherwise an HTML page."""
    is_json = Path(path).suffix.lower() == ".json"
    write_text(path, json.dumps(asdict(report), indent=1, ensure_ascii=False) if is_json else report_page(report))


def _conditions(model: Model, methods: Iterable[str | tuple[str, Lengths]], seconds: list[float]) -> list[Condition]:
    lengths: dict[str, set[float]] = {}
    for listed, own in ((method, seconds) if isinstance(method, str) else method for method in methods):
        for spec in expand_lists(listed):
            parse_chain(spec, model)
            lengths.setdefault(spec, set()).update(own)
            if sum(map(len, lengths.values())) > _MOST_CELLS:
                raise UsageError(f"these methods and lengths make over {_MOST_CELLS} cells, each a pass of decoding.")
    conditions = [Condition(spec, length) for spec in lengths for length in sorted(lengths[spec])]
    if not conditions or not all(0 < condition.seconds < math.inf for condition in conditions):
        raise UsageError("give at least one method, and lengths of enrolment above 0, such as 5,10,20.")
    return conditions
