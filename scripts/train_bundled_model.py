"""Train a bundled US English model.

usage: uv run scripts/train_bundled_model.py CORPORA CMUDICT [en-us|en-neural]

CORPORA holds `an4`, `books` and `learners`, as docs/benchmarks.md lays them out. Only their train/ folders are read,
and the language model of `books`. CMUDICT is cmudict.dict, plain or gzipped.

A new model makes every existing profile invalid, and adds its whole size to the repository, so commit one rarely.
"""

import logging
import sys
from dataclasses import replace
from pathlib import Path

import voicefit
from voicefit.acoustic.transform_priors import TransformBasis
from voicefit.language.lexicon import Lexicon
from voicefit.model.bundled import DATA

CREDITS = "speechocean762 and LibriSpeech (CC BY 4.0); AN4, CMUdict and PocketSphinx's trigram (BSD-style)"


def main(corpora: Path, cmudict: Path, name: Path = Path("en-us")) -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    utterances = [
        replace(utterance, name=f"{corpus}/{utterance.name}", speaker=f"{corpus}/{utterance.speaker}")
        for corpus in ("an4", "books", "learners")
        for utterance in voicefit.read_corpus(corpora / corpus / "train")
    ]
    lm = corpora / "books" / "lm.arpa"
    model = voicefit.train(utterances, cmudict, recipe=Path(__file__).with_name(f"{name}.toml"), lm=lm)
    if name.name == "en-neural":  # to keep it under 8 MB; it is given the words of en-us as it opens
        basis = TransformBasis(model.priors["plain-transform-basis"].steps[:60])
        model = replace(model, priors=model.priors | {"plain-transform-basis": basis})
        model = replace(model, lexicon=Lexicon.of({"a": ["AH0"]}), language_model=None)
    replace(model, about=model.about | {"credits": CREDITS}).save(DATA / f"{name}.model")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
