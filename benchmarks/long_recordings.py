"""Aligning and transcribing joined utterances, beside doing the same to the pieces.

usage: long_recordings.py CORPUS WORK [--model MODEL] [--only PART ...]

The pieces are CORPUS/eval and CORPUS/enrol_160, shuffled, so the speaker changes at almost every one. Between them are
pauses of 0.2 to 1.5 s with faint hiss. One in four also holds up to 2 s of noise, 10 to 25 dB under the speech.
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from measure import VOICEFIT, measure, print_table

import voicefit
from voicefit.corpus.tiers import CHECK_TIER, read_textgrid
from voicefit.corpus.utterance import Utterance
from voicefit.language.text import shared_runs

RATE, HOUR = 16000, 3600


@dataclass(frozen=True)
class Piece:
    utterance: Utterance
    start: float
    end: float


def between(rng: np.random.Generator, level: float) -> np.ndarray:
    gap = 3e-4 * rng.standard_normal(int(RATE * rng.uniform(0.2, 1.5)))
    if rng.random() < 0.25:
        noise = np.convolve(rng.standard_normal(int(RATE * rng.uniform(0.3, 2))), rng.uniform(0, 0.95) ** np.arange(99))
        gap = np.insert(gap, len(gap) // 2, noise * level / noise.std() * 10 ** (-rng.uniform(10, 25) / 20))
    return gap


def join(path: Path, utterances: list[Utterance], seconds: float) -> list[Piece]:
    rng, pieces = np.random.default_rng(0), []
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        for _ in range(round(seconds / HOUR)):
            for i in rng.permutation(len(utterances)):
                if file.frames < RATE * seconds:
                    samples, start = utterances[i].load(RATE).samples, file.frames / RATE
                    pieces.append(Piece(utterances[i], start, start + len(samples) / RATE))
                    file.write(np.concatenate([samples, between(rng, samples.std())]))
    return pieces


def aligned(label: str, audio: Path, texts: list[str], kept: list[Piece]) -> tuple[list, list]:
    audio.with_suffix(".txt").write_text("\n".join(texts), "utf-8")
    cost = measure(*VOICEFIT, "align", audio, "-o", given.work / "grids", *model_option, "--jobs", 1)
    tiers = {tier.name: tier.entries for tier in read_textgrid(given.work / "grids" / f"{audio.stem}.TextGrid")}
    for piece in kept:
        if (utterance := piece.utterance).name not in alone:
            alone[utterance.name] = recognizer.align(utterance, utterance.text()).words
    right = [(p.start + w.start, p.start + w.end, w.text) for p in kept for w in alone[p.utterance.name]]
    runs = shared_runs([word[2] for word in right], [word.label for word in tiers["words"]])
    errors = np.concatenate(
        [np.subtract([w[:2] for w in right[i : i + n]], [w[:2] for w in tiers["words"][j : j + n]]) for i, j, n in runs]
    )
    close = f"{100 * (np.abs(errors) <= 0.030001).sum() / (2 * len(right)):.2f}"
    return [label, f"{cost.cpu:.1f}", f"{cost.megabytes:.0f}", close], tiers.get(CHECK_TIER, [])


def marked(marks: list, kind: str, spans: list[tuple[float, float]]) -> str:
    near = [[mark for mark in marks if mark.start < end and start < mark.end] for start, end in spans]
    found = sum(any(kind in mark.label for mark in some) for some in near)
    return f"{found} of {len(spans)}, and {len(set(marks).difference(*near))} elsewhere"


def align() -> None:
    texts, rows = [piece.utterance.text() for piece in hour], []
    kept, cut = [piece for i, piece in enumerate(hour) if i % 20 != 7], hour[7::20]
    others = [u.text() for u in voicefit.read_corpus(given.corpus / "train")[::25]]
    added = [f"{text}\n{others[i // 20]}" if i % 20 == 7 else text for i, text in enumerate(texts)]
    changed = [others[i // 20] if i % 20 == 7 else text for i, text in enumerate(texts)]
    for label, lines, pieces, kind, spans in (
        (f"{hour[-1].end / 60:.0f} minutes", texts, hour, "", []),
        (
            "a sentence in 20 cut",
            [p.utterance.text() for p in kept],
            kept,
            "untranscribed",
            [(p.start, p.end) for p in cut],
        ),
        ("one in 20 replaced", changed, kept, "unspoken", [(p.start - 3, p.end + 3) for p in cut]),
        ("one in 20 added", added, hour, "unspoken", [(p.end - 1, p.end + 4) for p in cut]),
        (
            "50 cut in a row",
            texts[:99] + texts[149:],
            hour[:99] + hour[149:],
            "untranscribed",
            [(hour[99].start, hour[148].end)],
        ),
    ):
        row, marks = aligned(label, given.work / "hour.wav", lines, pieces)
        rows.append([*row, marked(marks, kind, spans)])
    print_table(["aligning", "CPU s", "MB", "word boundaries within 30 ms, %", "stretches marked"], rows)


def ten() -> None:
    pieces = join(given.work / "ten.wav", utterances, 10 * HOUR)
    label = f"{pieces[-1].end / HOUR:.1f} hours"
    row, marks = aligned(label, given.work / "ten.wav", [piece.utterance.text() for piece in pieces], pieces)
    print_table(["aligning", "CPU s", "MB", "within 30 ms, %", "stretches marked"], [[*row, marked(marks, "", [])]])


def transcribe() -> None:
    heard = given.work / "heard.json"
    cost = measure(*VOICEFIT, "transcribe", given.work / "hour.wav", "-o", heard, *model_option, "--jobs", 1)
    said = {"hour": " ".join(piece.utterance.text() for piece in hour)}
    apart = " ".join(recognizer.transcribe(piece.utterance, confidence=False).text for piece in hour)
    words = json.loads(heard.read_text("utf-8"))[0]["words"]
    stray = sum(not any(p.start < (w["start"] + w["end"]) / 2 < p.end for p in hour) for w in words)
    rates = (f"{voicefit.score(said, texts).wer:.2f}" for texts in (heard, {"hour": apart}))
    header = ["errors %, joined", "in pieces", "words heard between pieces", "CPU s", "MB"]
    print_table(header, [[*rates, stray, f"{cost.cpu:.1f}", f"{cost.megabytes:.0f}"]])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (align, transcribe, ten)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    given, alone = parser.parse_args(), {}
    given.work.mkdir(parents=True, exist_ok=True)
    recognizer, model_option = (
        voicefit.Recognizer(voicefit.load_model(given.model)),
        ["--model", given.model] * bool(given.model),
    )
    utterances = voicefit.read_corpus([given.corpus / "eval", given.corpus / "enrol_160"])
    hour = join(given.work / "hour.wav", utterances, HOUR)
    for name in given.only:
        parts[name]()
