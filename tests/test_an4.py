"""Train, adapt and decode a real corpus. VOICEFIT_AN4 names its folder, laid out as docs/benchmarks.md says."""

import json
import os
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif("VOICEFIT_AN4" not in os.environ, reason="VOICEFIT_AN4 is not set")


@pytest.mark.parametrize(
    ("recipe", "bounds"),
    [
        ("triphone", {"none": 11, "fmllr+map": 7}),
        ("default", {"none": 11, "auto": 7}),
        ("sgmm", {"none": 11, "fmllr+state-l1:share=true": 8}),
    ],
)
def test_error_rates(run, tmp_path, recipe, bounds):
    an4, model, rates = Path(os.environ["VOICEFIT_AN4"]), tmp_path / "an4.model", {}
    sources = ["--lexicon", an4 / "lexicon.txt", "--lm", an4 / "lm.arpa"]
    assert run("train", an4 / "train", *sources, "--recipe", recipe, "-o", model)[0] == 0
    for method, bound in bounds.items():
        profiles, heard = tmp_path / method, tmp_path / "heard.txt"
        assert (
            run("adapt", an4 / "enrol_20", "--model", model, "--method", method, "--no-check", "-o", profiles)[0] == 0
        )
        assert run("transcribe", an4 / "eval", "--model", model, "--profile", profiles, "-o", heard)[0] == 0
        rates[method] = json.loads(run("score", an4 / "eval", heard, "--json")[1])["wer"]
        assert rates[method] <= bound
    assert rates[method] < rates["none"]
