"""A profile as a transform for PocketSphinx's `-mllr`, or as an adapted model folder."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from voicefit.acoustic.gmm import Gmm, TiedGmm
from voicefit.acoustic.regression import in_blocks
from voicefit.acoustic.symmetric import with_ones
from voicefit.base.errors import UsageError, VoicefitError
from voicefit.base.files import file_name, read_bytes, require_output_folder, write_bytes, write_lines
from voicefit.formats.binary import parsing
from voicefit.formats.sphinx.arrays import EXPORT_MARK, encode_array, normalised, parse_array, parse_gaussians
from voicefit.formats.sphinx.folder import FILES
from voicefit.formats.sphinx.mdef import parse_mdef
from voicefit.model.changes import Adapted
from voicefit.model.model import Model, Origin
from voicefit.model.profile import Profile

_TOLERANCE = 1e-2  # standard deviations


def export_sphinx(model: Model, origin: Origin, profiles: list[Profile], path: Path) -> None:
    """Several speakers' go in a folder, each named as `path` is: SPEAKER.mllr, or SPEAKER."""
    is_transform = path.suffix.lower() == ".mllr"
    for profile in profiles:
        if (adapted := profile.apply(model)).transform:
            raise VoicefitError(
                f"the profile of {profile.speaker} ({profile.method}) transforms the features, which Sphinx cannot do."
                "\nEnrol with the method auto or map, or for an .mllr file with mllr:classes=1,threshold=0."
            )
        own = path / (file_name(profile.speaker) + ".mllr" * is_transform) if len(profiles) > 1 else path
        if is_transform:
            write_lines(own, list(_mllr_lines(Adapted.unchanged(model).gmm, adapted, profile)))
        else:
            _write_folder(origin, adapted, own)


def _mllr_lines(before: Gmm, adapted: Adapted, profile: Profile) -> Iterator[str]:
    """Whatever the chain, its means are an affine map of the old ones in each stream, or it is refused."""
    yield f"1\n{before.streams}"
    for old, new, variances in zip(
        *(in_blocks(a, before.streams) for a in (before.means, adapted.gmm.means, before.variances)), strict=True
    ):
        inputs = with_ones(old.astype(np.float64))
        move = np.linalg.lstsq(inputs, new - old)[0]
        if adapted.pace != 1 or (np.abs(inputs @ move - (new - old)) > _TOLERANCE * np.sqrt(variances)).any():
            raise VoicefitError(
                f"the profile of {profile.speaker} ({profile.method}) is not one transform for each stream, as -mllr "
                "needs.\nEnrol with the method mllr:classes=1,threshold=0, or give a folder to -o."
            )
        yield str(size := old.shape[1])
        yield from (
            " ".join(f"{x:.7g}" for x in row) for row in (*(np.eye(size) + move[:-1].T), move[-1], np.ones(size))
        )


def _write_folder(origin: Origin, adapted: Adapted, folder: Path) -> None:
    files, gmm = {name: origin.files[name].tobytes() for name in FILES if name in origin.files}, adapted.gmm
    require_output_folder(folder)
    ours = (folder / "means").is_file() and EXPORT_MARK in read_bytes(folder / "means")[:100]
    if not ours and any((folder / name).exists() for name in FILES):
        raise UsageError(f"{folder} holds a model that would be overwritten.\nGive another name.")
    with parsing("the model", "one that was imported whole"):
        means = parse_gaussians(files["means"], "the model")
        pools = np.unique(origin.states) if isinstance(gmm, TiedGmm) else origin.states
        moved = gmm.means.reshape(len(pools), -1, gmm.streams, means.shape[3]).swapaxes(1, 2)
        means[pools[::-1]] = moved[::-1]  # where noise borrowed a senone, its owner comes first and so wins
        mdef, matrices = parse_mdef(files["mdef"]), parse_array(files["transition_matrices"])
        states = np.arange(matrices.shape[1])
        matrices[np.unique(mdef.matrices[~mdef.fillers])[:, None], states, states] *= adapted.pace
    changed = {"means": encode_array(means), "transition_matrices": encode_array(normalised(matrices))}
    for name, data in (changed | files | changed).items():  # the marked file first, so that a second try may go on
        write_bytes(folder / name, data)
