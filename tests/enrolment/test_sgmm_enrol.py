import json

import pytest
import soundfile
from toys import ENROL

import voicefit
from voicefit.acoustic.sgmm import Sgmm
from voicefit.adaptation.chains import METHODS

CHAINS = [*METHODS[Sgmm], "state-l1:share=true+projection-map+fmllr", "fmllr+speaker-vector+state-map:prior=full"]


@pytest.mark.parametrize("chain", CHAINS)
def test_every_chain_is_stored_and_aligns_from_a_word_or_a_minute(sgmm_model, speech, tmp_path, chain):
    soundfile.write(tmp_path / "please.wav", speech[0][:6000], 16000)
    (tmp_path / "please.txt").write_text("please")
    recognizer = voicefit.Recognizer(sgmm_model)
    for enrolment in (tmp_path / "please.wav", ENROL):
        made = voicefit.adapt(sgmm_model, enrolment, chain)
        made.save(tmp_path / "p")
        aligned = recognizer.align(tmp_path / "please.wav", "please", voicefit.load_profile(tmp_path / "p"))
        assert aligned == recognizer.align(tmp_path / "please.wav", "please", made)
    assert chain in ("none", "auto") or made.changes


def test_l1_stores_fewer_entries_than_map(sgmm_model, run, tmp_path):
    sgmm_model.save(tmp_path / "model")
    facts = {}
    for method in ("state-map", "state-l1:lambda=3"):
        assert run("adapt", ENROL, "--model", tmp_path / "model", "--method", method, "-o", tmp_path)[0] == 0
        facts[method] = json.loads(run("info", tmp_path / "enrol.profile", "--json")[1])
    dense, sparse = facts.values()
    assert sparse["sparsity"] > dense["sparsity"] + 20
    assert 0 < sparse["entries_stored"] < dense["entries_stored"] / 2


def test_a_method_for_the_other_kind_of_model_is_a_wrong_call(sgmm_model, model):
    for either, method in ((sgmm_model, "mllr"), (model, "state-l1")):
        with pytest.raises(voicefit.UsageError, match="for this kind of model"):
            voicefit.adapt(either, ENROL, method)
