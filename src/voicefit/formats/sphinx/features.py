"""A front end, from `feat.params`."""

import re

from voicefit.base.arrays import Floats
from voicefit.features.framing import Framing
from voicefit.features.front_end import FrontEnd
from voicefit.features.hertz_mfcc import TRANSFORMS, HertzMfcc
from voicefit.features.normalise import Normalise
from voicefit.features.steps import Differences, Project
from voicefit.formats.binary import unsupported

_USUAL = {
    "samprate": "16000",
    "frate": "100",
    "wlen": "0.025625",
    "alpha": "0.97",
    "ncep": "13",
    "nfilt": "40",
    "lowerf": "133.33334",
    "upperf": "6855.4976",
    "lifter": "0",
    "transform": "legacy",
    "remove_dc": "no",
    "remove_noise": "no",
    "round_filters": "yes",
    "unit_area": "yes",
    "varnorm": "no",
}
_ALLOWED = {
    "feat": ("1s_c_d_dd",),
    "agc": ("none",),
    "cmn": ("batch", "current", "live", "prior"),
    "transform": TRANSFORMS,
    "warp_params": (),
} | dict.fromkeys(("doublebw", "logspec", "smoothspec"), ("no", "false"))


def front_end_of(text: str, streams: int, projection: Floats | None, name: object) -> FrontEnd:
    words = re.sub("#.*", "", text).split()
    options = _USUAL | {key.lstrip("-"): value.lower() for key, value in zip(words[::2], words[1::2], strict=True)}
    for key, allowed in _ALLOWED.items():
        if key in options and options[key] not in allowed:
            raise unsupported(name, f"the feature option -{key} {options[key]}")

    def said(key: str) -> bool:
        return options[key] in ("yes", "true", "1")

    rate, cepstra = round(float(options["samprate"])), int(options["ncep"])
    length, shift = int(rate * float(options["wlen"]) + 0.5), int(rate / float(options["frate"]) + 0.5)
    framing = Framing(rate, length, shift, float(options["alpha"]), "hamming", said("remove_dc"))
    if int(options.get("nfft", 0)) not in (0, framing.padded):
        raise unsupported(name, f"the feature option -nfft {options['nfft']}")
    in_blocks = "/".join(f"{first}-{first + cepstra - 1}" for first in range(0, 3 * cepstra, max(cepstra, 1))[:3])
    if streams > 1 and options.get("svspec") != in_blocks:
        raise unsupported(name, f"the feature option -svspec {options.get('svspec')}")
    analysis = HertzMfcc(
        framing,
        cepstra,
        int(options["nfilt"]),
        float(options["lowerf"]),
        float(options["upperf"]),
        float(options["lifter"]),
        transform=options["transform"],
        remove_noise=said("remove_noise"),
        round_corners=said("round_filters"),
        equal_areas=said("unit_area"),
    )
    front_end = FrontEnd(analysis, (Normalise.over_all(analysis.decibel, said("varnorm"), 0.0), Differences()))
    return front_end if projection is None else front_end.then(Project(projection))
