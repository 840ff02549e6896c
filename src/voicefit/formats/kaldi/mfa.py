"""An acoustic model of the Montreal Forced Aligner: Kaldi's files and a header, zipped or in a folder."""

import json
import zipfile
import zlib
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import yaml

from voicefit.base.errors import UsageError, VoicefitError, require
from voicefit.base.files import read_bytes, reason
from voicefit.formats.binary import parsing, unsupported
from voicefit.formats.kaldi.assembly import ALIMDL, MDL, Parts, assemble, parse_phones
from voicefit.formats.kaldi.mdl import Mdl
from voicefit.language.lexicon import read_lexicon
from voicefit.model.model import Model

MOST_BYTES = 1 << 29  # of one file in a zip
_MOST_HEADER_BYTES = 1 << 20
_WEIGHT = 10.0
_FILES = (MDL, ALIMDL, "tree", "lda.mat", "phones.txt", "meta.json", "meta.yaml")
_USUAL = {"use-energy": False, "high-freq": 7800, "dither": 0, "left-context": 3, "right-context": 3}
_OPTIONS = {
    "low_frequency": "low-freq",
    "high_frequency": "high-freq",
    "num_coefficients": "num-ceps",
    "splice_left_context": "left-context",
    "splice_right_context": "right-context",
    "uses_cmvn": "norm-means",
} | {
    name: name.replace("_", "-")
    for name in (
        "sample_frequency",
        "frame_shift",
        "frame_length",
        "dither",
        "preemphasis_coefficient",
        "snip_edges",
        "num_mel_bins",
        "use_energy",
        "raw_energy",
        "cepstral_lifter",
    )
}


def read_mfa(path: Path, lexicon: Path | None) -> Model:
    files = {n: read_bytes(path / n) for n in _FILES if (path / n).is_file()} if path.is_dir() else _unzipped(path)
    if missing := [name for name in (MDL, "tree") if name not in files]:
        raise VoicefitError(f"{path} has no {missing[0]}, so it is not an acoustic model.")
    with parsing(path, "an MFA acoustic model"):
        header = _header(files)
        features = header["features"] if isinstance(header.get("features"), dict) else {}
        if (architecture := header.get("architecture", "gmm-hmm")) != "gmm-hmm":
            raise unsupported(path, f"the architecture {str(architecture)[:40]}")
        if any(features.get(key) for key in ("pitch", "use_pitch", "use_voicing")):
            raise unsupported(path, "pitch")
        options = _USUAL | {ours: features[key] for key, ours in _OPTIONS.items() if features.get(key) is not None}
        silences = (header.get("optional_silence_phone", "sil"),)
    if lexicon is None:
        raise UsageError("an MFA model holds no pronunciations.\nGive its dictionary with --lexicon.")

    def numbers(mdl: Mdl) -> dict[str, int]:
        return parse_phones(files["phones.txt"].decode()) if "phones.txt" in files else _implied_phones(header, mdl)

    parts = Parts(path, files[MDL], files.get(ALIMDL), files["tree"], files.get("lda.mat"), options, silences, _WEIGHT)
    return assemble(parts, numbers, partial(read_lexicon, lexicon, lenient=True))


def _unzipped(path: Path) -> dict[str, bytes]:
    """Into memory, so that no name in the zip becomes a path."""
    try:
        with zipfile.ZipFile(path) as archive:
            wanted = {name: each for each in archive.infolist() if (name := each.filename.split("/")[-1]) in _FILES}
            if any(each.file_size > MOST_BYTES for each in wanted.values()):
                raise VoicefitError(f"{path} holds a file of over {MOST_BYTES >> 20} MB.")
            return {name: archive.open(each).read(MOST_BYTES) for name, each in wanted.items()}
    except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise VoicefitError(f"cannot read {path} as a zip: {reason(error)}.") from error


def _header(files: dict[str, bytes]) -> dict[str, Any]:
    data = files.get("meta.json") or files.get("meta.yaml") or b"{}"
    require(len(data) <= _MOST_HEADER_BYTES, "its header is too large")
    if "meta.json" in files:
        return json.loads(data)
    try:
        require(not any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(data)), "its header has aliases")
        return yaml.safe_load(data)
    except yaml.YAMLError as error:
        raise ValueError("its header is not plain YAML") from error


def _implied_phones(header: dict[str, Any], mdl: Mdl) -> dict[str, int]:
    """An older model has no table. Its phones are sorted, silences first, with or without `sp` and positions."""
    spoken, ends = sorted(header["phones"]), ("_B", "_E", "_I", "_S")
    for silences, suffixes in product([("sil", "sp", "spn"), ("sil", "spn")], [ends, ()]):
        names = [name + end for name in silences for end in ("", *suffixes)]
        names += [name + end for name in spoken for end in suffixes or [""]]
        if len(names) == len(mdl.hmms):
            return {name: number for number, name in enumerate(names, 1)}
    raise ValueError("its header's phones do not match its HMMs")
