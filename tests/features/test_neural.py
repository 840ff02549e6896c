"""The neural front end. VOICEFIT_NEURAL names a folder that neural_reference.py wrote, and allows a download."""

import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from experiments import transcribed
from toys import TEST, joined

import voicefit
from voicefit.acoustic.gmm import Gmm
from voicefit.adaptation.chains import METHODS
from voicefit.features.neural.running import Runner
from voicefit.features.neural.weights import Weights
from voicefit.training.perceptron import fit_perceptron

REFERENCE = Path(os.environ.get("VOICEFIT_NEURAL", ""))
real = pytest.mark.skipif("VOICEFIT_NEURAL" not in os.environ, reason="VOICEFIT_NEURAL is not set")


@pytest.fixture(scope="module")
def neural():
    return voicefit.load_model("en-neural")


def test_a_missing_extra_or_missing_weights_say_what_to_do(run, corpus, tmp_path, monkeypatch):
    def told(*options):
        status, _, errors = run("transcribe", TEST, "--model", "en-neural", *options)
        assert (status, errors.count("error:")) == (1, 1)
        return errors

    (tmp_path / "config.json").write_text(
        '{"model_type": "wav2vec2", "hidden_act": "gelu", "feat_extract_activation": "gelu"}'
    )
    (tmp_path / "pytorch_model.bin").write_text("a pickle")
    assert "never from a pickle" in told("--encoder", tmp_path)
    (tmp_path / "model.safetensors").write_text("others")
    assert "other weights" in told("--encoder", tmp_path)

    def offline(*_):
        raise ConnectionError

    monkeypatch.setitem(
        sys.modules, "huggingface_hub", SimpleNamespace(try_to_load_from_cache=lambda *_: None, hf_hub_download=offline)
    )
    assert "--encoder" in told("--encoder", "somebody/encoder")
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert "voicefit[neural]" in told("--encoder", "somebody/encoder")


def test_the_perceptron_recovers_a_known_function(rng):
    inputs = rng.normal(3, 2, (20_000, 4)).astype(np.float32)
    targets = np.abs(inputs[:, :1] - inputs[:, 1:2])
    fitted = fit_perceptron(inputs, (32, 1), lambda made, rows: made - targets[rows], 30)
    assert np.abs(fitted(inputs) - targets).mean() < 0.1 * targets.std()


@real
@pytest.mark.parametrize("name", ["base", "other"])
@pytest.mark.parametrize(("exact", "error"), [(True, 1e-3), (False, 0.35)])
def test_features_are_those_of_transformers(name, exact, error):
    weights = Weights.find("facebook/wav2vec2-base-960h" if name == "base" else str(REFERENCE / name))
    runner = Runner(weights, weights.digest(), (6, 8, 10), exact)
    for file, right in np.load(REFERENCE / f"{name}.npz").items():
        ours = runner(soundfile.read(TEST / file, dtype="float32")[0])
        assert np.linalg.norm(ours - right) < error * np.linalg.norm(right - right.mean(axis=0))


@real
def test_it_makes_far_fewer_errors_and_does_every_job(neural, model, recognizer, corpus, speech):
    tests, own = corpus[15:25], voicefit.Recognizer(neural)
    errors = [voicefit.score(tests, transcribed(each, tests, {})).errors for each in (neural, model)]
    assert errors[0] < 0.6 * errors[1]
    words, right = (each.align((speech[0], 16000), speech[1]).words for each in (own, recognizer))
    assert np.median([abs(a.start - b.start) for a, b in zip(words, right, strict=True)]) <= 0.03
    stream = own.stream(grammar=(phrases := [speech[1], "something else"]))
    (result,) = stream.feed(np.pad(speech[0], 32000)) + stream.finish()
    assert result.text == own.transcribe((speech[0], 16000), grammar=phrases).text != ""
    report = voicefit.compare(neural, corpus[:3], corpus[3:5], methods=list(METHODS[Gmm]), seconds=[10])
    assert max(cell.wer for cell in report.cells if cell.method in ("auto", "map", "mllr-pca", "map-fmllr")) < 30


@real
def test_a_long_recording_is_heard_as_its_parts(neural, corpus, rng):
    samples, text = joined(corpus[:12], rng)[0], " ".join(u.text() for u in corpus[:12])
    assert len(samples) > 40 * 16000
    whole = voicefit.score({"a": text}, {"a": voicefit.Recognizer(neural).transcribe((samples, 16000)).text})
    assert whole.errors <= 5 + voicefit.score(corpus[:12], transcribed(neural, corpus[:12], {})).errors


@real
def test_a_model_trains_on_an_encoder_in_a_folder_that_may_then_move(corpus, lexicon, tmp_path):
    folder = shutil.copytree(REFERENCE / "other", tmp_path / "Mine")
    (tmp_path / "r.toml").write_text(f"base = 'wav2vec2'\nencoder = '{folder}'\nlayers = [1, 2]\nhidden = 64\n")
    (trained := voicefit.train(corpus, lexicon, recipe=tmp_path / "r.toml")).save(tmp_path / "m")
    moved = voicefit.load_model(tmp_path / "m", encoder=folder.rename(tmp_path / "moved"))
    audio = corpus[0].load(16000)
    assert moved.fingerprint == trained.fingerprint
    assert np.array_equal(moved.front_end(audio), trained.front_end(audio))
