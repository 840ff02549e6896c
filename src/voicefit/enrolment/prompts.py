"""Choosing what a person should read, so that every sound is soon heard."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from voicefit.language.lexicon import Lexicon, without_stress
from voicefit.language.pronouncing import spell_out

_PAIR_WORTH = 0.1  # of a phone


def covering_prompts(lexicon: Lexicon, candidates: Iterable[str]) -> Iterator[str]:
    """Without end. Each has the most unheard phones, and then rare pairs of them; none comes twice before all have."""
    sounds = {}
    for text in dict.fromkeys(candidates):
        words = spell_out(lexicon, text)
        if words and all(word.pronunciations for word in words):
            phones = [without_stress(label) for word in words for label in word.pronunciations[0]]
            sounds[text] = {*((phone,) for phone in phones), *pairwise(phones)}
    heard: Counter[tuple[str, ...]] = Counter()

    def worth(text: str) -> float:
        return sum((1 if len(sound) == 1 else _PAIR_WORTH) * 0.01 ** heard[sound] for sound in sorted(sounds[text]))

    while waiting := list(sounds):
        while waiting:
            waiting.remove(best := max(waiting, key=worth))
            heard.update(sounds[best])
            yield best
