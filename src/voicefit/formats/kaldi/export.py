"""Profiles as Kaldi's transforms, or as an adapted model."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from voicefit.base.arrays import Floats, members
from voicefit.base.errors import UsageError, VoicefitError
from voicefit.base.files import file_name, read_bytes, write_bytes
from voicefit.corpus.utterance import as_name
from voicefit.formats.binary import parsing
from voicefit.formats.kaldi.assembly import ALIMDL, MDL
from voicefit.formats.kaldi.mdl import parse_mdl
from voicefit.formats.kaldi.tokens import BINARY_MARK, encoded
from voicefit.model.changes import Adapted, FeatureTransform
from voicefit.model.model import Model, Origin
from voicefit.model.profile import Profile

log = logging.getLogger(__name__)


def export_kaldi(model: Model, origin: Origin, profiles: list[Profile], path: Path) -> None:
    """The extension picks: `.mat` or `.ark` for transforms, `.mdl` for a model, and none for a folder with both."""
    if path.suffix in (".mat", ".ark"):
        transforms = {profile.speaker: _lone_transform(model, profile) for profile in profiles}
        if path.suffix == ".mat" and len(transforms) > 1:
            raise UsageError("a .mat file holds one speaker.\nWrite an .ark.")
        write_bytes(path, _archive(transforms) if path.suffix == ".ark" else _matrix(*transforms.values()))
        return
    if path.suffix == ".mdl":
        if len(profiles) > 1:
            raise UsageError("an .mdl file holds one speaker.\nGive a folder to -o.")
        if (adapted := profiles[0].apply(model)).transform:
            raise VoicefitError(
                f"the profile of {profiles[0].speaker} also transforms the features, which an .mdl cannot hold.\n"
                "Give a folder to -o, or enrol with the method map or mllr-pca."
            )
        _write_model(adapted, origin, path)
        return
    for profile in profiles:
        folder, adapted = path / file_name(profile.speaker) if len(profiles) > 1 else path, profile.apply(model)
        _write_model(adapted, origin, folder / MDL)
        write_bytes(folder / "trans.ark", _archive({profile.speaker: _transform(adapted)}))


def _transform(adapted: Adapted) -> Floats:
    return adapted.transform.matrix if adapted.transform else np.eye(adapted.gmm.dim, adapted.gmm.dim + 1)


def _lone_transform(model: Model, profile: Profile) -> Floats:
    if not all(isinstance(change, FeatureTransform) for change in profile.changes):
        raise VoicefitError(
            f"the profile of {profile.speaker} ({profile.method}) moves the Gaussians, which a transform cannot do.\n"
            "Give a folder to -o, or enrol with the method map-fmllr or fmllr."
        )
    if not profile.changes:
        log.warning("the profile of %s is empty, so its transform is the identity.", profile.speaker)
    return _transform(profile.apply(model))


def _matrix(matrix: Floats) -> bytes:
    return BINARY_MARK + encoded(True, matrix)


def _archive(transforms: dict[str, Floats]) -> bytes:
    return b"".join(encoded(True, as_name(name)) + _matrix(transforms[name]) for name in sorted(transforms))


def _write_model(adapted: Adapted, origin: Origin, path: Path) -> None:
    if adapted.pace != 1:
        raise VoicefitError("a speaker's pace cannot be written for Kaldi.\nEnrol with the method auto.")
    originals = {name: data.tobytes() for name, data in origin.files.items()}
    if path.is_file() and (path.with_name("tree").exists() or read_bytes(path) in originals.values()):
        raise UsageError(f"{path} is a trained model, and would be overwritten.\nGive another name.")
    with parsing("the model", "one that was imported whole"):
        mdl = parse_mdl(originals[ALIMDL if adapted.which == "plain" and ALIMDL in originals else MDL], "the model")
        pdfs, states = np.unique(origin.states, return_index=True)
        ours, rows = adapted.gmm.of_states(states), members(mdl.gmm.offsets, pdfs)[1]
        arrays = {name: getattr(mdl.gmm, name).copy() for name in ("weights", "means", "variances")}
        for name, array in arrays.items():
            array[rows] = getattr(ours, name)
    write_bytes(path, mdl.with_gmm(replace(mdl.gmm, **arrays)))
