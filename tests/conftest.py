import numpy as np
import pytest
import soundfile
from toys import ENROL, TEST

import voicefit
from voicefit.cli.main import main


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
