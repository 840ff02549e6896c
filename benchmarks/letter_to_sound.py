"""The share of held-out CMUdict words that letter-to-sound gets wholly right.

usage: letter_to_sound.py CMUDICT [SEED]

A random tenth of the words is held out, with all their pronunciations. A guess is right if it equals any of them.
"""

import random
import sys
import time

from voicefit.language.letter_to_sound import LetterToSound
from voicefit.language.lexicon import Lexicon, read_lexicon, without_stress


def main(path: str, seed: str = "0") -> None:
    whole = read_lexicon(path)
    held = set(random.Random(int(seed)).sample(whole.words(), len(whole) // 10))
    rest = Lexicon.of({word: list(map(" ".join, whole.pronounce(word))) for word in whole.words() if word not in held})
    started = time.process_time()
    model = LetterToSound.learn(rest)
    learned = time.process_time()
    guesses = {word: model.guess(word) for word in held}
    print(f"{learned - started:.1f} s to learn; {1000 * (time.process_time() - learned) / len(held):.1f} ms a word")
    for name, label in (("stress ignored", without_stress), ("with stress", str)):
        first = among = 0
        for word, ways in guesses.items():
            truths = {tuple(map(label, way)) for way in whole.pronounce(word)}
            right = [tuple(map(label, way)) in truths for way in ways]
            first, among = first + any(right[:1]), among + any(right)
        print(f"{name}: {first / len(held):.1%} of {len(held)} words; {among / len(held):.1%} among those offered")


if __name__ == "__main__":
    main(*sys.argv[1:])
