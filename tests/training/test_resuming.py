"""The cache of features, and training that is killed."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import soundfile
from toys import ENROL, TEST

import voicefit
from voicefit.base.archive import digest


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VOICEFIT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_killed_training_resumes_and_ends_with_the_same_model(run, lexicon, cache, tmp_path):
    call = ["train", ENROL, TEST, "--lexicon", lexicon, "-o"]
    command = [sys.executable, "-m", "voicefit", *call, tmp_path / "killed"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("LDA+MLLT:"))
        process.kill()
    assert not (tmp_path / "killed").exists()
    told = run(*call, tmp_path / "resumed")[2]
    assert "resuming after the stage" in told
    assert "monophones:" not in told
    assert not list(cache.glob("training/*"))
    assert "monophones:" in run(*call, tmp_path / "whole")[2]
    assert digest(voicefit.load_model(tmp_path / "resumed")) == digest(voicefit.load_model(tmp_path / "whole"))


def test_a_changed_file_or_setting_meets_no_stale_features(lexicon, cache, tmp_path):
    folder, recipe = shutil.copytree(ENROL, tmp_path / "speech"), tmp_path / "recipe.toml"
    audio = sorted(folder.glob("*.opus"))[0]
    samples, rate = soundfile.read(audio)
    audio.unlink()

    def trained(setting=""):
        recipe.write_text(f'base = "lda-mllt"\n{setting}')
        return digest(voicefit.train(folder, lexicon, recipe=recipe))

    soundfile.write(audio.with_suffix(".wav"), samples, rate)
    first = trained()
    soundfile.write(audio.with_suffix(".wav"), samples[::-1], rate)  # the same name and size
    changed = [trained(), trained("normalise_variance = true")]
    assert len({first, *changed}) == 3
    for setting, model in zip(["", "normalise_variance = true"], changed, strict=True):
        shutil.rmtree(cache)
        assert trained(setting) == model


def test_runs_share_a_cache_and_survive_its_damage(corpus, lexicon, cache):
    def trained(_=None):
        return digest(voicefit.train(corpus, lexicon, recipe="triphone", jobs=1))

    with ThreadPoolExecutor(2) as pool:
        together = set(pool.map(trained, range(2)))
    files = list(cache.glob("features/*/*.npy"))
    assert len(files) == len(corpus)
    for i, file in enumerate(files):
        file.write_bytes(file.read_bytes()[: 100 * i])
    assert together == {trained()}
