"""What a batch of alignments leaves for its user to check."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from voicefit.formats.guesses import Guesses, add_guesses
from voicefit.formats.outputs import Output
from voicefit.formats.transcripts import Spoken
from voicefit.language.text import fold
from voicefit.search.results import Doubt

log = logging.getLogger(__name__)

_GUESSES = "guessed-words.txt"
_MOST_DOUBTFUL = 10


@dataclass
class Review:
    guesses: Guesses = field(default_factory=Counter)
    unknown: dict[str, None] = field(default_factory=dict)
    doubts: list[tuple[str, Doubt]] = field(default_factory=list)

    def noting(self, spoken: Iterable[Spoken]) -> Iterator[Spoken]:
        for utterance, result in spoken:
            guessed = (word for word in result.words if word.guessed)
            self.guesses.update((fold(w.text), " ".join(phone.label for phone in w.phones)) for w in guessed)
            self.unknown |= dict.fromkeys(map(fold, result.unknown_words))
            self.doubts += [(utterance.name, doubt) for doubt in result.doubts]
            yield utterance, result

    def report_words(self, output: Output, inputs: list[Path | None]) -> None:
        if guessed := {word for word, _ in self.guesses}:
            path = output.path / _GUESSES if output.is_folder else output.path.with_suffix(f".{_GUESSES}")
            while path.exists() and any(each and path.samefile(each) for each in inputs):
                path = path.with_name(f"more-{path.name}")
            add_guesses(path, self.guesses)
            log.warning("%d words are not in the lexicon. Their guessed phones are in %s", len(guessed), path)
        if noise := [word for word in self.unknown if word not in guessed]:
            advice = "Give their phones with --extra-lexicon."
            log.warning(
                "%d words could not be guessed, and have the phone spn: %s\n%s",
                len(noise),
                " ".join(noise[:20]),
                advice,
            )

    def worth_checking(self) -> list[tuple[str, Doubt]]:
        """Every mismatch, then every departure from the transcript, then the longest runs of doubtful words."""
        doubtful = sorted(
            (pair for pair in self.doubts if pair[1].kind == "doubtful"), key=lambda p: p[1].start - p[1].end
        )
        others = (pair for pair in self.doubts if pair[1].kind != "doubtful")
        return sorted(others, key=lambda pair: pair[1].kind != "mismatch") + doubtful[:_MOST_DOUBTFUL]
