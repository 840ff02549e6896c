"""Kaldi and PocketSphinx themselves, on an4. VOICEFIT_KALDI names the work folder of the peers' kaldi.py."""

import os
from pathlib import Path

import numpy as np
import pytest
from experiments import transcribed
from peers import kaldi_hears, likelihood_gap, shell, sphinx_folder, sphinx_hears

import voicefit
from voicefit.base.archive import digest
from voicefit.model.changes import Adapted

AN4, KALDI = (Path(os.environ.get(name, "")) for name in ("VOICEFIT_AN4", "VOICEFIT_KALDI"))
needs_kaldi = pytest.mark.skipif("VOICEFIT_KALDI" not in os.environ, reason="VOICEFIT_KALDI is not set")
pytestmark = pytest.mark.skipif("VOICEFIT_AN4" not in os.environ, reason="VOICEFIT_AN4 is not set")


def imported(tool, path, **options):
    return voicefit.import_model(tool, path, lexicon=AN4 / "lexicon.txt", lm=AN4 / "lm.arpa", **options)


def heard(model, profiles=()):
    return transcribed(model, voicefit.read_corpus(AN4 / "eval"), {profile.speaker: profile for profile in profiles})


def errors(texts):
    return voicefit.score(AN4 / "eval", texts).errors


def about(count):
    """Two decoders differ by more on a weaker model."""
    return pytest.approx(count, rel=0.11, abs=4)


@needs_kaldi
@pytest.mark.parametrize("stage", ["mono", "tri1", "tri2"])
def test_likelihoods_are_kaldis_from_binary_or_text(stage, tmp_path):
    model = imported("kaldi", KALDI / stage)
    assert likelihood_gap(Adapted.unchanged(model), KALDI, stage, f"{stage}/mdl")[0] < 0.001
    copies = f"gmm-copy --binary=false mdl {tmp_path}/final.mdl; copy-tree --binary=false tree {tmp_path}/tree"
    shell(copies + f"; copy-matrix --binary=false lda {tmp_path}/final.mat" * (stage == "tri2"), KALDI / stage)
    text = imported("kaldi", tmp_path, phones=KALDI / "lang/phones.txt")
    assert digest(text.context) == digest(model.context)
    np.testing.assert_allclose(text.plain.means, model.plain.means, atol=1e-3)


@needs_kaldi
def test_errors_are_kaldis_and_it_takes_profiles_back(tmp_path):
    theirs = next(KALDI.glob("tri2/*unadapted*/hypotheses"))
    assert errors(heard(imported("kaldi", KALDI / "tri2", lm_weight=16))) == about(errors(theirs))
    model = imported("kaldi", KALDI / "tri3", lm_weight=16, corpus=AN4 / "train")
    profiles = list(voicefit.adapt_speakers(model, AN4 / "enrol_20", "basis-fmllr", check=False))
    voicefit.export_profile("kaldi", model, profiles, tmp_path / "a.ark")
    assert errors(heard(model, profiles)) == about(errors(kaldi_hears(AN4, KALDI, tmp_path / "a.ark", 16)))
    profile = next(voicefit.adapt_speakers(model, AN4 / "enrol_20", "mllr-pca+map", check=False))
    voicefit.export_profile("kaldi", model, profile, tmp_path / "a.mdl")
    assert likelihood_gap(profile.apply(model), KALDI, "tri3", tmp_path / "a.mdl")[0] < 0.001


def test_pocketsphinx_does_no_better_with_its_own_model_and_gains_from_ours(tmp_path):
    pytest.importorskip("pocketsphinx")
    model, unadapted = imported("sphinx", sphinx_folder()), errors(sphinx_hears(AN4, tmp_path)["heard"])
    assert errors(heard(model)) <= unadapted
    profiles = voicefit.adapt_speakers(model, AN4 / "enrol_20", "mllr:classes=1,threshold=0,tau=30", check=False)
    voicefit.export_profile("sphinx", model, profiles, tmp_path / "all.mllr")
    assert errors(sphinx_hears(AN4, tmp_path, tmp_path / "all.mllr")["heard"]) < unadapted
