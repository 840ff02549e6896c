"""Finding a model's files in a Kaldi folder, and around it as the standard recipes lay them out."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path

from voicefit.base.errors import VoicefitError
from voicefit.base.files import read_bytes, read_text
from voicefit.formats.binary import unsupported
from voicefit.formats.kaldi.assembly import ALIMDL, MDL, Parts, assemble, parse_phones
from voicefit.formats.kaldi.features import parse_options
from voicefit.formats.kaldi.mdl import parse_mdl
from voicefit.language.lexicon import read_lexicon
from voicefit.model.model import Model, SearchSettings

log = logging.getLogger(__name__)

_SEARCH = SearchSettings(lm_weight=15.0, beam=13.0, max_active=7000)  # as in Kaldi's recipes
_OTHER_FEATURES = {"pitch.conf": "pitch", "online_pitch.conf": "pitch", "plp.conf": "PLP features"}


def read_kaldi(folder: Path, lexicon: Path | None, phones: Path | None, mfcc_config: Path | None) -> Model:
    def find(*places: str) -> Path | None:
        return next(filter(Path.is_file, (folder / place for place in places)), None)

    def needed(path: Path | None, what: str, advice: str = "Give the folder of a GMM, such as exp/tri3.") -> Path:
        if not path:
            raise VoicefitError(f"{folder} has no {what}.\n{advice}")
        return path

    mdl = read_bytes(needed(find(MDL, "mdl", f"am/{MDL}"), MDL))
    if not find("tree"):
        parse_mdl(mdl, folder)  # a neural model may have none, and is refused by name
    for file, feature in _OTHER_FEATURES.items():
        if find(file, f"conf/{file}"):
            raise unsupported(folder, feature)
    phones = phones or find("phones.txt", "graph/phones.txt", "../lang/phones.txt", "../../data/lang/phones.txt")
    table = read_text(needed(phones, "phones.txt", "Give the phone table with --phones."))
    lexicon = lexicon or find("lexicon.txt", "lexiconp.txt", "../../data/local/dict/lexicon.txt")
    words = partial(
        read_lexicon, needed(lexicon, "lexicon.txt", "Give its pronunciations with --lexicon."), lenient=True
    )
    if not (config := mfcc_config or find("mfcc.conf", "conf/mfcc.conf", "../../conf/mfcc.conf")):
        log.info("%s has no mfcc.conf, so its MFCCs are taken to be the usual ones: --use-energy=false", folder)
    texts = map(read_text, filter(None, [config, *map(find, ("cmvn_opts", "splice_opts", "delta_opts"))]))
    options = ({} if config else {"use-energy": "false"}) | parse_options("\n".join(texts))
    alimdl, matrix = (read_bytes(p) if p else None for p in (find(ALIMDL, "alimdl"), find("final.mat", "lda")))
    tree = read_bytes(needed(find("tree"), "tree"))
    parts = Parts(
        folder, mdl, None if alimdl == mdl else alimdl, tree, matrix, options, ("SIL", "sil"), _SEARCH.lm_weight
    )
    return replace(assemble(parts, lambda _: parse_phones(table), words), search=_SEARCH)
