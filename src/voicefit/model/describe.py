"""The facts about a model or profile that a user may want."""

from dataclasses import asdict

import numpy as np

from voicefit.acoustic.sgmm import Sgmm
from voicefit.model.changes import MeanOffsets, MeanTransforms, ProjectionOffsets, SharedOffsets, VectorOffsets
from voicefit.model.model import Model
from voicefit.model.profile import Profile


def describe(content: Model | Profile) -> dict[str, object]:
    return _model(content) if isinstance(content, Model) else _profile(content)


def _model(model: Model) -> dict[str, object]:
    ngram, encoder = model.language_model, model.front_end.encoder
    return {
        "kind": "model",
        "fingerprint": model.fingerprint,
        "sample_rate": model.front_end.framing.rate,
        "front_end": [type(step).__name__.lower() for step in (model.front_end.analysis, *model.front_end.steps)],
        "encoder": encoder and {"name": encoder.name, "layers": str(list(encoder.layers)), "sha256": encoder.digest},
        "restores_telephone": model.front_end.widening is not None,
        "dimensions": model.plain.dim,
        "phones": list(model.topology.phones),
        "states": model.plain.states,
        "gaussians": model.plain.gaussians,
        **(_subspace(model.plain) if isinstance(model.plain, Sgmm) else {}),
        "speaker_adaptive": model.adaptive is not None,
        "lexicon_words": len(model.lexicon),
        "graphemes": bool(model.lexicon.alphabet),
        "numbers_read_in": model.lexicon.language or None,
        "language_model": ngram and {"order": ngram.order, "words": len(ngram.vocabulary), "ngrams": len(ngram.words)},
        "search": asdict(model.search),
        "imported_from": model.origin and model.origin.tool,
        "training": model.about,
    }


def _subspace(sgmm: Sgmm) -> dict[str, object]:
    return {"substates": len(sgmm.vectors), "vector_size": sgmm.vectors.shape[1], "speaker_size": sgmm.speaker_size}


def sparsity(profile: Profile) -> float | None:
    """The per cent of the state vectors' entries that have no offset of their own; None if no method moved them."""
    moves = [change.dense() for change in profile.changes if isinstance(change, VectorOffsets)]
    return round(100 - 100 * float(np.any(moves, axis=0).mean()), 2) if moves else None


def _profile(profile: Profile) -> dict[str, object]:
    return {
        "kind": "profile",
        "speaker": profile.speaker,
        "model_fingerprint": profile.model_fingerprint,
        "method": profile.method,
        "gaussian_set": profile.gaussian_set,
        "speech_seconds": profile.speech_seconds,
        "changes": [type(change).__name__ for change in profile.changes],
        "means_moved": sum(
            len(change.gaussians) for change in profile.changes if isinstance(change, MeanOffsets | SharedOffsets)
        ),
        "mean_transforms": sum(len(change.nodes) for change in profile.changes if isinstance(change, MeanTransforms)),
        "projections_moved": sum(len(c.gaussians) for c in profile.changes if isinstance(c, ProjectionOffsets)),
        "entries_stored": sum(len(change.values) for change in profile.changes if isinstance(change, VectorOffsets)),
        "sparsity": sparsity(profile),
        "kept_utterances": profile.kept and len(profile.kept.speech),
        "left_out": list(profile.left_out),
        "check": profile.check and asdict(profile.check),
        "helped": profile.helped,
    }
