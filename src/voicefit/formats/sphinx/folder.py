"""A Sphinx model's folder, as a model."""

from pathlib import Path

import numpy as np

from voicefit.acoustic.context import ContextTable
from voicefit.acoustic.gmm import Gmm, TiedGmm
from voicefit.acoustic.topology import NOISE, NOISE_LABEL, SILENCE_LABEL, Topology
from voicefit.base.arrays import Floats, Ints, run_starts
from voicefit.base.errors import UsageError, VoicefitError, require
from voicefit.base.files import read_bytes
from voicefit.formats.binary import as_array, parsing, unsupported
from voicefit.formats.sphinx.arrays import normalised, parse_array, parse_gaussians, parse_packed_weights, parse_weights
from voicefit.formats.sphinx.features import front_end_of
from voicefit.formats.sphinx.mdef import Mdef, parse_mdef
from voicefit.language.lexicon import read_lexicon
from voicefit.model.model import Model, Origin, SearchSettings

_NEEDED = ("feat.params", "mdef", "means", "variances", "transition_matrices")
FILES = (*_NEEDED, "sendump", "mixture_weights", "feature_transform", "noisedict")
_NOISES = ("+SPN+", "+GARBAGE+", "+NSN+", "+NOISE+", "SIL")
_VARIANCE_FLOOR = 0.01  # of the median; Gaussians that training starved have none at all
_SEARCH = SearchSettings(lm_weight=8.5, word_penalty=0.7, beam=9.5)
_AUTO = "mllr-pca:threshold=100,tau=300+tree-map+pace"  # it leaves the features alone, so Sphinx can take it back


def model_folder(path: Path) -> Path:
    """PocketSphinx keeps its own in a subfolder, beside the dictionary and the language model."""
    inner = sorted(path.glob("*/mdef"))
    return inner[0].parent if len(inner) == 1 and not (path / "mdef").exists() else path


def companion(folder: Path, *patterns: str) -> Path | None:
    """The file in or beside the folder that is named after it, or else the only one of its kind."""
    folder = folder.resolve()
    found = [file for place in (folder, folder.parent) for pattern in patterns for file in place.glob(pattern)]
    named = [file for file in found if file.name.partition(".")[0].endswith(folder.name)]
    return next((some[0] for some in (named, found) if len(some) == 1), None)


def read_sphinx(folder: Path, lexicon: Path | None) -> Model:
    if missing := [name for name in _NEEDED if not (folder / name).is_file()]:
        raise VoicefitError(f"{folder} has no {missing[0]}.\nGive the folder of a Sphinx acoustic model.")
    files = {name: read_bytes(folder / name) for name in FILES if (folder / name).is_file()}
    with parsing(folder / "mdef", "a Sphinx model definition"):
        mdef = parse_mdef(files["mdef"])
    with parsing(folder, "a whole Sphinx model"):
        if "s2_4x" in files["feat.params"].decode():
            raise unsupported(folder, "the semi-continuous features s2_4x")
        means, variances = (parse_gaussians(files[name], folder) for name in ("means", "variances"))
        pools, streams, size, width = means.shape
        projection = parse_array(files["feature_transform"])[0, :width] if "feature_transform" in files else None
        front_end = front_end_of(files["feat.params"].decode(), streams, projection, folder)
        weights = (
            parse_weights(files["mixture_weights"])
            if "mixture_weights" in files
            else parse_packed_weights(files["sendump"], streams, mdef.count, size)
        )
        require(weights.shape == (streams, mdef.count, size), "its weights do not fit its Gaussians")
        topology, table = _phones(mdef, parse_array(files["transition_matrices"]))
        context, senones, sources = _renumbered(table, mdef, pools)
        gmm = _gmm(means, variances, weights[:, senones], sources, tied=pools != mdef.count or streams > 1)
        if not (lexicon := lexicon or companion(folder, "*.dict", "*.dic")):
            raise UsageError(f"found no dictionary beside {folder}.\nGive it with --lexicon.")
        origin = Origin("sphinx", {name: as_array(data) for name, data in files.items()}, sources)
        words = read_lexicon(lexicon, topology, lenient=True)
        return Model(front_end, topology, context, gmm, None, words, search=_SEARCH, auto=_AUTO, origin=origin)


def _phones(mdef: Mdef, matrices: Floats) -> tuple[Topology, Ints]:
    """Silence and noise first; and the senone of each context, with noise's numbered again past the last."""
    silence, noise = mdef.names.index("SIL"), mdef.names.index(next(n for n in _NOISES if n in mdef.names))
    rest = [number for number in range(len(mdef.names)) if number not in (silence, noise)]
    order = [silence, noise, *rest]
    table = mdef.table(silence)[np.ix_(order, order, order)]
    table[:, NOISE] += mdef.count
    names = SILENCE_LABEL, NOISE_LABEL, *(mdef.names[number] for number in rest)
    return Topology(names, normalised(matrices[mdef.matrices[order]])), table


def _renumbered(table: Ints, mdef: Mdef, pools: int) -> tuple[ContextTable, Ints, Ints]:
    """Over the senones in use, in order of their pools; with each state's senone, and its pool."""
    pool_of = np.arange(mdef.count) if pools == mdef.count else np.zeros(mdef.count, np.int64)
    if pools not in (1, mdef.count):
        require(pools == len(mdef.names), "its codebooks fit neither its phones nor its senones")
        pool_of[mdef.senones] = np.append(np.arange(pools), mdef.contexts[:, 1])[:, None]
    used = np.flatnonzero(np.bincount(table.ravel()))
    used = used[np.argsort(pool_of[used % mdef.count], kind="stable")]
    numbers: Ints = np.zeros(2 * mdef.count, np.int16 if len(used) < 1 << 15 else np.int32)
    numbers[used] = np.arange(len(used))
    return ContextTable(numbers[table]), used % mdef.count, pool_of[used % mdef.count]


def _gmm(means: Floats, variances: Floats, weights: Floats, sources: Ints, tied: bool) -> Gmm:
    kept, pools = np.unique(sources, return_inverse=True) if tied else (sources, sources)
    means, variances = (each[kept].swapaxes(1, 2).reshape(len(kept) * each.shape[2], -1) for each in (means, variances))
    variances = np.maximum(variances, _VARIANCE_FLOOR * np.median(variances, axis=0))
    offsets = weights.shape[2] * np.arange(len(kept) + 1)
    if not tied:
        return Gmm(offsets, weights.ravel(), means, variances)
    averages = normalised(np.add.reduceat(weights.sum(axis=0), run_starts(pools)))
    return TiedGmm(offsets, averages.ravel(), means, variances, pools, np.ascontiguousarray(weights))
