import numpy as np
import pytest
import soundfile
from toys import ENROL, TEST

import voicefit
from voicefit.cli.main import main
from voicefit.language.text import plain_words


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VOICEFIT_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def model():
    return voicefit.load_model()


@pytest.fixture(scope="session")
def recognizer(model):
    return voicefit.Recognizer(model)


@pytest.fixture(scope="session")
def profile(model):
    return voicefit.adapt(model, ENROL, speaker="allison")


@pytest.fixture(scope="session")
def speech():
    """Real samples at 16 kHz, and their transcript."""
    path = TEST / "privacy-prompt.opus"
    return soundfile.read(path, dtype="float32")[0], path.with_suffix(".txt").read_text().strip()


@pytest.fixture
def run(capsys):
    """Run the command, and return (status, standard output, standard error)."""

    def call(*arguments):
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return call


@pytest.fixture(scope="session")
def corpus():
    return voicefit.read_corpus([ENROL, TEST])


@pytest.fixture(scope="session")
def lexicon(tmp_path_factory, model, corpus):
    path = tmp_path_factory.mktemp("lexicon") / "lexicon.txt"
    words = sorted({word for utterance in corpus for word in plain_words(utterance.text())} - {"conference"})
    path.write_text("".join(f"{w} {' '.join(labels)}\n" for w in words for labels in model.lexicon.pronounce(w)))
    return path


@pytest.fixture(scope="session")
def sgmm_model(corpus, lexicon):
    return voicefit.train(corpus, lexicon, recipe="sgmm")
