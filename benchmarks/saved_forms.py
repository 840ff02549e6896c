"""The bundled model's errors on `books`, saved in other ways and band-limited.

usage: saved_forms.py CORPORA WORK [--only PART ...]

`forms` takes 100 eval utterances, with no profile. `telephone` takes them all, with profiles from enrol_20 in the same
form.
"""

from dataclasses import replace

from experiments import arguments, transcribed, with_interval
from measure import print_table
from saving import LOSSLESS, LOSSY, RATE, TELEPHONE, Saver

import voicefit
from voicefit.corpus.utterance import Utterance


def copied(utterances: list[Utterance], save: Saver) -> list[Utterance]:
    return [replace(u, audio=save(given.work / u.name, u.load(RATE).samples)) for u in utterances]


def forms() -> None:
    some = [tests[i * len(tests) // 100] for i in range(100)]
    clean, rows = transcribed(model, some, {}), []
    for name, save in (LOSSLESS | LOSSY).items():
        score = voicefit.score(some, transcribed(model, copied(some, save), {}), clean)
        rows.append([name, f"{score.wer:.2f}", with_interval(score.against.difference, score.against.interval)])
    print_table(["", "errors %", "against the clean files"], rows)


def telephone() -> None:
    rows = []
    for name, save in TELEPHONE.items():
        enrolment = copied(voicefit.read_corpus(given.corpora / "books/enrol_20"), save)
        profiles = {p.speaker: p for p in voicefit.adapt_speakers(model, enrolment, check=False, jobs=given.jobs)}
        rows.append([name, f"{voicefit.score(tests, transcribed(model, copied(tests, save), profiles)).wer:.2f}"])
    print_table(["with 20 s profiles", "errors %"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (forms, telephone)}
    given, model = arguments(__doc__, list(parts), "corpora", "work"), voicefit.load_model()
    given.work.mkdir(parents=True, exist_ok=True)
    tests = voicefit.read_corpus(given.corpora / "books/eval")
    for name in given.only:
        parts[name]()
