"""Split a corpus's train/ by speaker into a smaller corpus of the same layout, on which to choose defaults.

usage: hold_out.py CORPUS DEST

Every fourth speaker is held out. Random utterances make enrol_N/, and up to five minutes of the rest make eval/.
The language model is copied. That of `books` has seen the held-out text, so it flatters low weights and penalties.
"""

import random
import shutil
import sys
from itertools import accumulate
from pathlib import Path

import soundfile

import voicefit
from voicefit.corpus.reading import by_speaker
from voicefit.corpus.utterance import Utterance

EVAL_SECONDS = 300


def write_folder(folder: Path, utterances: list[Utterance]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, field in {"wav.scp": "audio", "text": "transcript", "utt2spk": "speaker"}.items():
        (folder / name).write_text("".join(f"{u.name} {getattr(u, field)}\n" for u in utterances), "utf-8")


def within(utterances: list[Utterance], seconds: float) -> list[Utterance]:
    totals = accumulate(soundfile.info(u.audio).duration for u in utterances)
    return [u for u, total in zip(utterances, totals, strict=True) if total <= seconds] or utterances[:1]


def main(corpus: Path, dest: Path) -> None:
    speakers = list(by_speaker(voicefit.read_corpus(corpus / "train")).values())
    held = [random.Random(i).sample(spoken, len(spoken)) for i, spoken in enumerate(speakers[1::4])]
    write_folder(dest / "train", [u for i, spoken in enumerate(speakers) if i % 4 != 1 for u in spoken])
    lengths = sorted(int(folder.name.removeprefix("enrol_")) for folder in corpus.glob("enrol_*"))
    for seconds in lengths:
        write_folder(dest / f"enrol_{seconds}", [u for spoken in held for u in within(spoken, seconds)])
    rests = [spoken[len(within(spoken, lengths[-1])) :] for spoken in held]
    write_folder(dest / "eval", [u for rest in rests for u in within(rest, EVAL_SECONDS)])
    for name in ("lexicon.txt", "lm.arpa"):
        shutil.copyfile(corpus / name, dest / name)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
