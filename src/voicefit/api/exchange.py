"""Importing other tools' models, and taking profiles back to them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from voicefit.adaptation.mllr_priors import with_tree_and_reductions
from voicefit.base.errors import UsageError, VoicefitError, stop_at
from voicefit.base.files import PathLike
from voicefit.base.workers import Workers, one_blas_thread
from voicefit.corpus.reading import CorpusLike, read_corpus
from voicefit.formats.kaldi.export import export_kaldi
from voicefit.formats.kaldi.folder import read_kaldi
from voicefit.formats.kaldi.mfa import read_mfa
from voicefit.formats.language_models import read_language_model
from voicefit.formats.sphinx.export import export_sphinx
from voicefit.formats.sphinx.folder import companion, model_folder, read_sphinx
from voicefit.model.model import Model
from voicefit.model.profile import Profile
from voicefit.model.vocabulary import with_language_model
from voicefit.training.imported import with_speaker_priors

_EXPORTERS = {"kaldi": export_kaldi, "sphinx": export_sphinx}


def import_model(
    tool: str,
    path: PathLike,
    *,
    lexicon: PathLike | None = None,
    lm: PathLike | None = None,
    lm_weight: float | None = None,
    phones: PathLike | None = None,
    mfcc_config: PathLike | None = None,
    corpus: CorpusLike | None = None,
    jobs: int | None = None,
    on_error: Callable[[VoicefitError], None] = stop_at,
) -> Model:
    """Read a model of "kaldi", "mfa" or "sphinx". None of those tools need be installed.

    `phones` and `mfcc_config` name Kaldi's files, if they are not in their usual places. With a transcribed `corpus`
    of many speakers, the methods learn how speakers differ.
    """
    source, workers = Path(path), Workers(jobs)
    words, table, config = (Path(each) if each else None for each in (lexicon, phones, mfcc_config))
    if tool not in ("kaldi", "mfa", "sphinx"):
        raise UsageError(f"there is no importer for '{tool}'.\nGive kaldi, mfa or sphinx.")
    if tool != "kaldi" and (table or config):
        raise UsageError("a phone table and an MFCC configuration are for Kaldi's models alone.")
    if not source.exists():
        raise VoicefitError(f"{source} does not exist.")
    if tool == "sphinx":
        model, lm = read_sphinx(source := model_folder(source), words), lm or companion(source, "*.lm.bin", "*.lm")
    else:
        model = read_mfa(source, words) if tool == "mfa" else read_kaldi(source, words, table, config)
    spelled = replace(model.lexicon, language=model.lexicon.evident_language())
    model = replace(model, lexicon=spelled, search=model.search.overridden(lm_weight=lm_weight))
    if lm:
        model = with_language_model(model, *read_language_model(lm, spelled.language))
    with one_blas_thread():
        model = with_tree_and_reductions(model)
        return model if corpus is None else with_speaker_priors(model, read_corpus(corpus), workers, on_error)


def export_profile(tool: str, model: Model, profiles: Profile | Iterable[Profile], path: PathLike) -> None:
    """Write one or more profiles for "kaldi" or "sphinx", whichever `model` was imported from."""
    if tool not in _EXPORTERS:
        raise UsageError(f"there is no exporter for '{tool}'.\nGive kaldi or sphinx.")
    if not model.origin or model.origin.tool != tool:
        raise UsageError(f"this model was not imported from {tool}.\nGive the one that was, with --model.")
    _EXPORTERS[tool](model, model.origin, [profiles] if isinstance(profiles, Profile) else list(profiles), Path(path))
