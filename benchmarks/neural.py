"""The recipe wav2vec2 and the bundled neural model, beside Whisper.

usage: uv run --with torch --with transformers benchmarks/neural.py CORPORA SPEAKERS WORK [--only PART ...]

`errors` trains on each corpus's train/. `whisper` gives every fourth eval utterance of `books`, and of the children in
`learners`, to both bundled models and to openai/whisper-base, on one thread. SPEAKERS is the table of the learners'
ages. `runtimes` times the encoder alone. `halved` searches at 50 frames a second, on held-out `learners`. `hour`
transcribes an hour of `books` as one file. Finished steps are kept in WORK.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import product

import hold_out
import numpy as np
import soundfile
from experiments import arguments, compared, trained, with_interval
from measure import VOICEFIT, measure, print_table
from saving import RATE

import voicefit
from voicefit.corpus.utterance import Utterance
from voicefit.features.neural.running import Runner
from voicefit.features.neural.weights import Weights
from voicefit.language.text import plain_words, shared_runs
from voicefit.model.bundled import DATA
from voicefit.model.changes import Adapted
from voicefit.model.scoring import scorer_for
from voicefit.search.recognising import recognise

CORPORA, EVERY, ADULT = ("learners", "books"), 4, 18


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


def whisper_listener() -> Callable[[Utterance], str]:
    import torch
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    torch.set_num_threads(1)
    reader, model = (
        kind.from_pretrained("openai/whisper-base") for kind in (WhisperProcessor, WhisperForConditionalGeneration)
    )

    def hear(test: Utterance) -> str:
        inputs = reader(test.load(RATE).samples, sampling_rate=RATE, return_tensors="pt").input_features
        return reader.batch_decode(model.generate(inputs, language="en", max_new_tokens=128), skip_special_tokens=True)[
            0
        ]

    return hear


def own_listener(model: voicefit.Model) -> Callable[[Utterance], str]:
    recognizer = voicefit.Recognizer(model)
    return lambda test: recognizer.transcribe(test, confidence=False).text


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
        tests = voicefit.read_corpus(corpus / "eval")
        if corpus.name == "learners":
            ages = dict(line.split("\t")[:2] for line in given.speakers.read_text("utf-8").splitlines())
            tests = [test for test in tests if int(ages[test.speaker]) < ADULT]
        tests = tests[::EVERY]
        listeners = {"whisper-base": whisper_listener()}
        for name in ("en-us", "en-neural"):
            model = voicefit.load_model(name, lexicon=corpus / "lexicon.txt", lm=corpus / "lm.arpa")
            listeners[f"`{name}`"] = own_listener(model)
        heard, seconds = defaultdict(dict), {}
        # In turns, so that a change in the machine's speed meets all. The first turn loads, and is left out.
        for test, (name, hear) in product([tests[0], *tests], listeners.items()):
            started = time.process_time()
            heard[name][test.name] = hear(test)
            seconds[name, test.name] = time.process_time() - started
        audio = sum(test.load(RATE).seconds for test in tests)
        for name, texts in heard.items():
            rates = voicefit.score(tests, texts).wer, in_vocabulary(model, tests, texts)
            share = sum(seconds[name, test.name] for test in tests) / audio
            rows.append([f"`{corpus.name}`, {name}", *(f"{rate:.1f}" for rate in rates), f"{share:.3f}"])
    print_table(["", "errors %", "known words missed %", "CPU s a second"], rows)


def runtimes() -> None:
    import torch
    from transformers import Wav2Vec2Model

    torch.set_num_threads(1)
    encoder = voicefit.load_model("en-neural").front_end.encoder
    samples = soundfile.read(DATA / "demo/test/vm-nobox.opus", dtype="float32")[0]
    theirs = Wav2Vec2Model.from_pretrained(encoder.name, num_hidden_layers=max(encoder.layers)).eval()
    runners = {
        "PyTorch, float": torch.inference_mode()(lambda audio: theirs(torch.from_numpy(audio)[None])),
        "ONNX Runtime, float": Runner(Weights.find(encoder.name), encoder.digest, encoder.layers, exact=True),
        "ONNX Runtime, 8-bit": encoder.load(),
    }
    best = dict.fromkeys(runners, np.inf)
    for name, run in [*runners.items()] * 5:
        started = time.process_time()
        run(samples)
        best[name] = min(best[name], (time.process_time() - started) * RATE / len(samples))
    print_table(["", "CPU seconds a second"], ([name, f"{share:.3f}"] for name, share in best.items()))


def halved() -> None:
    """The encoder's own frames alone, each counting double, through HMMs that take two of their steps at once."""
    hold_out.main(given.corpora / "learners", corpus := given.work / "held-out")
    model = trained(corpus, given.work / "held-out.model", given.jobs, base="wav2vec2")
    tests, moves, rows = voicefit.read_corpus(corpus / "eval"), model.topology.transitions, []
    double = moves[..., :-1] @ moves
    double[..., -1] += moves[..., -1]
    fewer = replace(
        model, topology=replace(model.topology, transitions=double), acoustic_scale=2 * model.acoustic_scale
    )
    started = time.process_time()
    features = {test.name: model.front_end(test.load(RATE)) for test in tests}
    encoding = time.process_time() - started
    for rate, own in {100: model, 50: fewer}.items():
        network, scorer = voicefit.Recognizer(own).prepare(), scorer_for(Adapted.unchanged(own))
        recognise(network, scorer.prepare(features[tests[0].name]), False)  # loads the kernels
        started = time.process_time()
        found = {name: recognise(network, scorer.prepare(x[:: 100 // rate]), False) for name, x in features.items()}
        seconds, heard = time.process_time() - started, {n: " ".join(w.spelling for w in x) for n, x in found.items()}
        rows.append([rate, f"{voicefit.score(tests, heard).wer:.2f}", f"{seconds:.1f}", f"{encoding:.1f}"])
    print_table(["frames a second", "errors %", "CPU seconds, searching", "encoding"], rows)


def hour() -> None:
    tests = voicefit.read_corpus([given.corpora / "books" / subset for subset in ("eval", "enrol_80")])
    samples = np.concatenate([test.load(RATE).samples for test in tests])[: 3600 * RATE]
    soundfile.write(path := given.work / "hour.wav", samples, RATE)
    del samples
    cost = measure(*VOICEFIT, "transcribe", path, "--model", "en-neural", "--jobs", 1, "-o", path.with_suffix(".txt"))
    print(f"{soundfile.info(path).duration:.0f} s of audio: {cost.cpu:.0f} CPU s, {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (errors, whisper, runtimes, halved, hour)}
    given = arguments(__doc__, list(parts), "corpora", "speakers", "work")
    given.work.mkdir(parents=True, exist_ok=True)
    for name in given.only:
        parts[name]()
