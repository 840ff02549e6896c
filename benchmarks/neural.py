"""The recipe wav2vec2 and the bundled neural model, beside Whisper.

usage: uv run --with torch --with transformers benchmarks/neural.py CORPORA WORK [--only PART ...]

`errors` trains on each corpus's train/. `whisper` gives every eighth eval utterance to both bundled models and to
openai/whisper-base, on one thread. `hour` transcribes an hour of `books` as one file. Finished steps are kept in WORK.
"""

import time
from dataclasses import replace
from functools import partial

import numpy as np
import soundfile
from experiments import arguments, compared, kept, trained, transcribed, with_interval
from measure import VOICEFIT, measure, print_table
from saving import RATE

import voicefit
from voicefit.corpus.utterance import Utterance
from voicefit.language.text import plain_words, shared_runs

CORPORA, EVERY = ("learners", "books"), 8


def errors() -> None:
    rows = []
    for corpus in (given.corpora / name for name in CORPORA):
        model = trained(corpus, given.work / f"{corpus.name}.model", given.jobs, base="wav2vec2")
        model = replace(
            model, front_end=replace(model.front_end, encoder=replace(model.front_end.encoder, cached=True))
        )
        report = compared(
            given.work / f"{corpus.name}.json",
            lambda m=model: m,
            corpus,
            methods=["auto"],
            seconds=[10, 40],
            jobs=given.jobs,
        )
        cells = (
            f"{cell['wer']:.2f}, {with_interval(cell['difference'], cell['interval'])}" for cell in report["cells"]
        )
        rows.append([f"`{corpus.name}`", f"{report['unadapted_wer']:.2f}", *cells])
    print_table(["errors %", "no profile", "`auto`, 10 s", "40 s"], rows)


def whisper_hears(tests: list[Utterance]) -> dict:
    import torch
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    torch.set_num_threads(1)
    reader, model = (
        kind.from_pretrained("openai/whisper-base") for kind in (WhisperProcessor, WhisperForConditionalGeneration)
    )
    heard, started = {}, time.process_time()
    for test in tests:
        inputs = reader(test.load(RATE).samples, sampling_rate=RATE, return_tensors="pt").input_features
        heard[test.name] = reader.batch_decode(
            model.generate(inputs, language="en", max_new_tokens=128), skip_special_tokens=True
        )[0]
    return {"heard": heard, "seconds": time.process_time() - started}


def in_vocabulary(model: voicefit.Model, tests: list[Utterance], heard: dict[str, str]) -> float:
    """The per cent of the words that the language model has, which were not heard."""
    missed = []
    for test in tests:
        said = plain_words(test.text())
        right = {i + k for i, _, size in shared_runs(said, plain_words(heard[test.name], said)) for k in range(size)}
        missed += [i not in right for i, word in enumerate(said) if word in model.language_model.folded_index]
    return 100 * np.mean(missed)


def whisper() -> None:
    rows = []
    for corpus in (given.corpora / name for name in CORPORA):
        tests = voicefit.read_corpus(corpus / "eval")[::EVERY]
        runs = {"whisper-base": kept(given.work / f"whisper-{corpus.name}.json", partial(whisper_hears, tests))}
        for name in ("en-us", "en-neural"):
            model = voicefit.load_model(name, lexicon=corpus / "lexicon.txt", lm=corpus / "lm.arpa")
            transcribed(model, tests[:1], {})  # loading is left out on both sides
            started = time.process_time()
            runs[f"`{name}`"] = {"heard": transcribed(model, tests, {}), "seconds": time.process_time() - started}
        audio = sum(test.load(RATE).seconds for test in tests)
        for name, run in runs.items():
            rates = voicefit.score(tests, run["heard"]).wer, in_vocabulary(model, tests, run["heard"])
            rows.append(
                [f"`{corpus.name}`, {name}", *(f"{rate:.1f}" for rate in rates), f"{run['seconds'] / audio:.3f}"]
            )
    print_table(["", "errors %", "known words missed %", "CPU s a second"], rows)


def hour() -> None:
    tests = voicefit.read_corpus([given.corpora / "books" / subset for subset in ("eval", "enrol_80")])
    samples = np.concatenate([test.load(RATE).samples for test in tests])[: 3600 * RATE]
    soundfile.write(path := given.work / "hour.wav", samples, RATE)
    del samples
    cost = measure(*VOICEFIT, "transcribe", path, "--model", "en-neural", "--jobs", 1, "-o", path.with_suffix(".txt"))
    print(f"{soundfile.info(path).duration:.0f} s of audio: {cost.cpu:.0f} CPU s, {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (errors, whisper, hour)}
    given = arguments(__doc__, list(parts), "corpora", "work")
    given.work.mkdir(parents=True, exist_ok=True)
    for name in given.only:
        parts[name]()
