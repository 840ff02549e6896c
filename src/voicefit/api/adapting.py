"""Making profiles."""

from collections.abc import Callable, Iterator

from voicefit.adaptation.chains import parse_chain
from voicefit.base.errors import UsageError, VoicefitError, stop_at
from voicefit.base.workers import Workers, one_blas_thread
from voicefit.corpus.reading import CorpusLike, by_speaker, read_corpus
from voicefit.enrolment.enrol import enrol
from voicefit.model.model import Model
from voicefit.model.profile import Profile
from voicefit.search.network import Network, network_for


def adapt(
    model: Model,
    corpus: CorpusLike,
    method: str = "auto",
    *,
    speaker: str | None = None,
    check: bool = True,
    on_error: Callable[[VoicefitError], None] = stop_at,
) -> Profile:
    """Fit `model` to the one speaker of `corpus`. Naming a `speaker` says that all of it is theirs.

    `check` also counts errors with and without adapting, if the model has a language model; that takes most of the
    time. A file that cannot be read raises, unless `on_error` takes the error.
    """
    chain, utterances = parse_chain(method), read_corpus(corpus)
    speakers = [speaker] if speaker else list(by_speaker(utterances))
    if len(speakers) > 1:
        raise UsageError(
            f"this corpus has {len(speakers)} speakers, among them {speakers[0]} and {speakers[1]}.\n"
            "Call adapt_speakers for a profile each, or pass speaker=NAME if they are one person."
        )
    network = _network(model) if check and chain else None
    with one_blas_thread():
        return enrol(model, speakers[0], utterances, chain, network, on_error)


def adapt_speakers(
    model: Model,
    corpus: CorpusLike,
    method: str = "auto",
    *,
    check: bool = True,
    jobs: int | None = None,
    on_error: Callable[[VoicefitError], None] = stop_at,
) -> Iterator[Profile]:
    """As `adapt`, for each speaker of `corpus` in turn."""
    chain, speakers = parse_chain(method), by_speaker(read_corpus(corpus))
    network = _network(model) if check and chain else None
    return Workers(jobs).map(lambda name: enrol(model, name, speakers[name], chain, network, on_error), speakers)


def _network(model: Model) -> Network | None:
    return network_for(model, model.search) if model.language_model else None
