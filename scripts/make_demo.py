"""Make the demo's recordings from Debian's Asterisk prompts.

usage: uv run --with av scripts/make_demo.py ROOT

ROOT holds the files of asterisk-core-sounds-en and asterisk-core-sounds-en-g722: `/` if they are installed, or a folder
that `dpkg -x` filled. Prompts are picked by their text and length alone, never by how well they are recognised.
"""

import random
import re
import shutil
import sys
from pathlib import Path

import av
import numpy as np
import soundfile

from voicefit.base.files import read_text
from voicefit.language.text import plain_words
from voicefit.model.bundled import DATA

RATE = 16000
SECONDS = {"enrol": 50, "test": 75}
FEWEST_WORDS, MOST_WORDS = 8, 30
SHARED_RUN = 4  # no two prompts have this many words in a row in common


def prompts(root: Path) -> list[tuple[str, str]]:
    """Whole sentences with no digits, symbols or notes, in a fixed random order."""
    listing = read_text(root / "usr/share/doc/asterisk-core-sounds-en/core-sounds-en.txt.gz")
    found = re.findall(r"^([\w-]+): ([A-Za-z][A-Za-z ,.'!?]*)$", listing, re.MULTILINE)
    random.Random(0).shuffle(found)
    chosen, used = [], set()
    for name, text in found:
        words = plain_words(text)
        runs = {tuple(words[i : i + SHARED_RUN]) for i in range(len(words) - SHARED_RUN + 1)}
        if FEWEST_WORDS <= len(words) <= MOST_WORDS and not runs & used:
            chosen.append((name, " ".join(text.split())))
            used |= runs
    return chosen


def decode(path: Path) -> np.ndarray:
    with av.open(path, format="g722") as container:
        return np.concatenate([frame.to_ndarray()[0] for frame in container.decode()])


def main(root: Path) -> None:
    sounds, waiting = root / "usr/share/asterisk/sounds/en_US_f_Allison", iter(prompts(root))
    shutil.rmtree(DATA / "demo", ignore_errors=True)
    for part, wanted in SECONDS.items():
        folder, seconds = DATA / "demo" / part, 0.0
        folder.mkdir(parents=True)
        while seconds < wanted:
            name, text = next(waiting)
            samples = decode(sounds / f"{name}.g722")
            soundfile.write(folder / f"{name}.opus", samples, RATE, "OPUS", format="OGG")
            (folder / f"{name}.txt").write_text(text + "\n", "utf-8")
            seconds += len(samples) / RATE
        print(f"{part}: {seconds:.0f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
