"""A front end, from the options of Kaldi's feature programs."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from voicefit.base.arrays import Floats
from voicefit.base.errors import VoicefitError
from voicefit.features.framing import WINDOWS, Framing
from voicefit.features.front_end import FrontEnd
from voicefit.features.mfcc import Mfcc
from voicefit.features.normalise import Normalise
from voicefit.features.steps import Deltas, Project, Splice
from voicefit.formats.binary import unsupported

_USUAL = {
    "sample-frequency": 16000,
    "frame-length": 25,
    "frame-shift": 10,
    "preemphasis-coefficient": 0.97,
    "window-type": "povey",
    "remove-dc-offset": True,
    "snip-edges": True,
    "dither": 1,
    "num-ceps": 13,
    "num-mel-bins": 23,
    "low-freq": 20,
    "high-freq": 0,
    "cepstral-lifter": 22,
    "use-energy": True,
    "norm-vars": False,
    "left-context": 4,
    "right-context": 4,
    "delta-order": 2,
    "delta-window": 2,
}
_FIXED = {"htk-compat": False, "raw-energy": True, "round-to-power-of-two": True, "norm-means": True, "vtln-warp": 1}
_OF_NO_EFFECT = ("allow-downsample", "allow-upsample", "energy-floor", "vtln-low", "vtln-high", "channel", "verbose")
_PITCH_SIZES = (1, 2, 3, 4)


def parse_options(text: str) -> dict[str, str]:
    found = re.findall(r"(?<!\S)--([\w-]+)(?:=(\S*))?", re.sub("#.*", "", text))
    return {name.replace("_", "-"): value or "true" for name, value in found}


def front_end_of(given: Mapping[str, object], matrix: Floats | None, dim: int, name: object) -> FrontEnd:
    """For Gaussians of `dim` dimensions: spliced and projected by `matrix`, or else with deltas."""
    options: dict[str, Any] = _USUAL | {key: _value(value) for key, value in given.items()}
    for key, value in options.items():
        if key not in (*_USUAL, *_OF_NO_EFFECT) and value != _FIXED.get(key):
            raise unsupported(name, f"the feature option --{key}={given[key]}")
    if options["window-type"] not in WINDOWS:
        raise unsupported(name, f"the window {options['window-type']}")
    rate, top = int(options["sample-frequency"]), options["high-freq"]
    framing = Framing(
        rate,
        int(rate * options["frame-length"] / 1000),
        int(rate * options["frame-shift"] / 1000),
        float(options["preemphasis-coefficient"]),
        options["window-type"],
        bool(options["remove-dc-offset"]),
        centred=not options["snip-edges"],
    )
    mfcc = Mfcc(
        framing,
        int(options["num-ceps"]),
        int(options["num-mel-bins"]),
        float(options["low-freq"]),
        float(options["cepstral-lifter"]),
        high_hz=float(top if top > 0 else rate / 2 + top),
        energy=bool(options["use-energy"]),
        dither=float(options["dither"]),
    )
    front_end = FrontEnd(mfcc, (Normalise.over_all(mfcc.decibel, bool(options["norm-vars"])),))
    if matrix is None:
        deltas = Deltas(int(options["delta-order"]), int(options["delta-window"]))
        _require_width(dim, deltas.order + 1, mfcc.size, name)
        return front_end.then(deltas)
    left, right = int(options["left-context"]), int(options["right-context"])
    if "left-context" not in given and matrix.shape[1] // mfcc.size % 2:
        left = right = matrix.shape[1] // mfcc.size // 2
    splice, frames = Splice(max(left, right)), left + 1 + right
    offset = matrix[:, -1].astype(np.float32) if matrix.shape[1] == frames * mfcc.size + 1 else None
    _require_width(matrix.shape[1] - (offset is not None), frames, mfcc.size, name)
    unused = [mfcc.size * (splice.reach - side) for side in (left, right)]
    return front_end.then(
        splice, Project(np.pad(matrix[:, : frames * mfcc.size], ([0, 0], unused)).astype(np.float32), offset)
    )


def _value(given: object) -> object:
    text = str(given).lower()
    try:
        return {"true": True, "false": False}[text] if text in ("true", "false") else float(text)
    except ValueError:
        return text


def _require_width(width: int, copies: int, cepstra: int, name: object) -> None:
    if width in [copies * (cepstra + extra) for extra in _PITCH_SIZES]:
        raise unsupported(name, f"pitch or other features beside its {cepstra} cepstra")
    if width != copies * cepstra:
        raise VoicefitError(
            f"{name} takes {width} numbers a frame, and its feature options make {copies * cepstra}.\n"
            "Check that its matrix and its MFCC settings are with it."
        )
