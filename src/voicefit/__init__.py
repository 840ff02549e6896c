"""Fit a speech recogniser to one person's voice from seconds of speech."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from voicefit.api.adapting import adapt, adapt_speakers
    from voicefit.api.checking import check
    from voicefit.api.comparing import compare, write_report
    from voicefit.api.exchange import export_profile, import_model
    from voicefit.api.models import load_model
    from voicefit.api.recognizer import Recognizer
    from voicefit.api.stream import Stream
    from voicefit.api.training import train
    from voicefit.base.errors import UsageError, VoicefitError
    from voicefit.corpus.reading import read_corpus
    from voicefit.evaluation.boundaries import Distances, score_boundaries
    from voicefit.evaluation.report import Report
    from voicefit.evaluation.scoring import Score, score
    from voicefit.evaluation.survey import Survey
    from voicefit.formats.outputs import write_results
    from voicefit.formats.textgrid import write_textgrid
    from voicefit.model.loading import load_profile
    from voicefit.model.model import Model
    from voicefit.model.profile import Profile
    from voicefit.search.results import Doubt, Phone, Result, Word

__all__ = [
    "Distances",
    "Doubt",
    "Model",
    "Phone",
    "Profile",
    "Recognizer",
    "Report",
    "Result",
    "Score",
    "Stream",
    "Survey",
    "UsageError",
    "VoicefitError",
    "Word",
    "adapt",
    "adapt_speakers",
    "check",
    "compare",
    "export_profile",
    "import_model",
    "load_model",
    "load_profile",
    "read_corpus",
    "score",
    "score_boundaries",
    "train",
    "write_report",
    "write_results",
    "write_textgrid",
]

# Imported on first use, so that `import voicefit` does not pay for NumPy and Numba.
_HOMES = {
    "api.adapting": ("adapt", "adapt_speakers"),
    "api.checking": ("check",),
    "evaluation.survey": ("Survey",),
    "api.comparing": ("compare", "write_report"),
    "api.exchange": ("export_profile", "import_model"),
    "api.models": ("load_model",),
    "api.recognizer": ("Recognizer",),
    "api.stream": ("Stream",),
    "api.training": ("train",),
    "base.errors": ("UsageError", "VoicefitError"),
    "corpus.reading": ("read_corpus",),
    "evaluation.boundaries": ("Distances", "score_boundaries"),
    "evaluation.report": ("Report",),
    "evaluation.scoring": ("Score", "score"),
    "formats.outputs": ("write_results",),
    "formats.textgrid": ("write_textgrid",),
    "model.loading": ("load_profile",),
    "model.model": ("Model",),
    "model.profile": ("Profile",),
    "search.results": ("Doubt", "Phone", "Result", "Word"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"voicefit.{module}"), name)
    raise AttributeError(f"module 'voicefit' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
