"""Kaldi's and MFA's files, with neither tool installed. VOICEFIT_FORMATS names a folder of MFA's own samples."""

import os
import zipfile
from dataclasses import replace
from pathlib import Path

import kaldi_native_fbank as knf
import numpy as np
import pytest
from toys import open_textgrid, random_gmm, refusals

import voicefit
from voicefit.acoustic.affine import Affine
from voicefit.corpus.audio import Audio
from voicefit.formats.kaldi.features import front_end_of
from voicefit.formats.kaldi.folder import read_kaldi
from voicefit.formats.kaldi.mdl import Mdl, parse_mdl
from voicefit.formats.kaldi.mfa import read_mfa
from voicefit.model.changes import FeatureTransform, MeanOffsets

SAMPLES = Path(os.environ.get("VOICEFIT_FORMATS", Path(__file__).parents[3] / "shared" / "formats"))
HMM = "<State> 0 <PdfClass> 0 <Transition> 0 0.5 <Transition> 1 0.5 </State> <State> 1 </State>"
PHONES = "<eps>", "SIL", "A_B", "A_E", "A_I", "A_S"
TREE = "ContextDependency 3 1 ToPdf TE 1 6 ( NULL CE 0 CE 1 SE 0 [ 2 ] { CE 2 CE 3 } CE 1 CE 1 ) EndContextDependency"


@pytest.fixture
def folder(tmp_path, rng):
    """A model in text, whose last phone of a word depends on the position of the one before."""
    head = (
        f"<TransitionModel> <Topology> <TopologyEntry> <ForPhones> 1 2 3 4 5 </ForPhones> {HMM} </TopologyEntry> "
        "</Topology> <Triples> 6 1 0 0 2 0 1 3 0 2 3 0 3 4 0 1 5 0 1 </Triples> "
        f"<LogProbs> [ 0 {'-0.2 -1.7 ' * 6}] </LogProbs> </TransitionModel> "
    )
    (folder := tmp_path / "tri").mkdir()
    (folder / "final.mdl").write_bytes(
        Mdl({}, {}, np.zeros(0), gmm := random_gmm(rng, 4, 39), head.encode()).with_gmm(gmm)
    )
    (folder / "tree").write_text(TREE)
    (folder / "phones.txt").write_text("".join(f"{name} {i}\n" for i, name in enumerate(PHONES)))
    (folder / "lexicon.txt").write_text("aa A A\naaa A1 A A\n")
    return folder


def test_a_neighbours_position_picks_the_state(folder):
    model = voicefit.import_model("kaldi", folder)
    for word, pdf in (("aa", 2), ("aaa", 3)):
        *_, left, phone = model.topology.phones_of(model.lexicon.pronounce(word)[0])
        assert model.origin.states[model.context.states_of(np.array([[left, phone, 0, 2, 0]]))] == pdf


@pytest.mark.parametrize(
    ("file", "old", "new", "name"),
    [
        ("final.mdl", "<DIMENSION>", "<Nnet3>", "neural"),
        ("final.mdl", "<PdfClass>", "<ForwardPdfClass>", "neural"),
        ("tree", "3 1", "5 2", "5 phones"),
        ("mfcc.conf", "", "--num-ceps=10", "pitch"),
        ("mfcc.conf", "", "--htk-compat=true", "htk-compat"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(folder, file, old, new, name):
    (folder / file).touch()
    (folder / file).write_text((folder / file).read_text().replace(old, new, 1))
    with pytest.raises(voicefit.VoicefitError, match=f"{name}.*does not support"):
        voicefit.import_model("kaldi", folder)


def test_exports_hold_the_profile_or_name_a_method_that_fits(run, folder, tmp_path):
    assert run("import", "kaldi", folder, "-o", tmp_path / "m")[0] == 0
    model, moved = voicefit.load_model(tmp_path / "m"), MeanOffsets(np.array([0]), np.ones((1, 39)))
    turned = FeatureTransform(Affine(2 * np.eye(39, 40)))

    def export(target, *changes):
        voicefit.Profile("my name", model.fingerprint, changes=changes).save(tmp_path / "p")
        return run("export", "kaldi", tmp_path / "p", "--model", tmp_path / "m", "-o", target)

    assert export(tmp_path / "both", turned, moved)[0] == 0
    before, after = (parse_mdl((each / "final.mdl").read_bytes(), "").gmm.means for each in (folder, tmp_path / "both"))
    np.testing.assert_allclose(after - before, np.eye(len(before), 1) * np.ones(39), atol=1e-5)
    assert (tmp_path / "both/trans.ark").read_bytes().startswith(b"my_name \0BFM ")
    assert "method map-fmllr" in export(tmp_path / "a.ark", moved)[2]
    assert "method map " in export(tmp_path / "a.mdl", turned)[2]
    assert "overwritten" in export(folder, moved)[2]


@pytest.mark.parametrize("options", [{}, {"snip-edges": False, "high-freq": -200, "use-energy": False}])
def test_feature_options_give_kaldis_cepstra(speech, options):
    theirs = knf.MfccOptions()
    theirs.frame_opts.dither, theirs.frame_opts.snip_edges = 0, options.get("snip-edges", True)
    theirs.mel_opts.high_freq, theirs.use_energy = options.get("high-freq", 0), options.get("use-energy", True)
    computer = knf.OnlineMfcc(theirs)
    computer.accept_waveform(16000, (32768 * speech[0]).tolist())
    computer.input_finished()
    ours = replace(front_end_of(options | {"dither": 0}, None, 39, ""), steps=())(Audio("", speech[0], 1))
    np.testing.assert_allclose(ours, [computer.get_frame(i) for i in range(computer.num_frames_ready)], atol=0.05)


@pytest.mark.parametrize("file", ["final.mdl", "tree"])
def test_any_text_is_a_model_or_our_own_error(folder, rng, file):
    assert refusals(
        rng, folder / file, (folder / file).read_bytes(), lambda _: read_kaldi(folder, None, None, None), 150
    )


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="MFA's samples are not here")
class TestMfa:
    def test_the_sample_aligns_in_its_own_phones(self, run, tmp_path):
        words, speech = SAMPLES / "english_us_mfa_reduced.dict", SAMPLES / "61-70968-0000.flac"
        status, _, told = run(
            "import", "mfa", SAMPLES / "acoustic_g2p_output_model.zip", "--lexicon", words, "-o", tmp_path / "m"
        )
        assert (status, "kʷ (line 230)" in told) == (0, True)
        assert run("align", speech, "--model", tmp_path / "m", "--adapt", "-o", tmp_path / "theirs")[0] == 0
        tiers = open_textgrid(tmp_path / "theirs/61-70968-0000.TextGrid")
        assert (len(tiers["words"]), "ð" in [label for _, _, label in tiers["phones"]]) == (17, True)

    def test_the_older_sample_aligns_every_word(self, speech):
        model = voicefit.import_model("mfa", SAMPLES / "mono_model.zip", lexicon=SAMPLES / "test_tabbed_dictionary.txt")
        words = voicefit.Recognizer(model).align((speech[0], 16000), "this is the acoustic corpus").words
        assert [phone.label for word in words[:2] for phone in word.phones] == ["dh", "ih", "s", "ih", "z"]

    @pytest.mark.parametrize("file", ["final.mdl", "tree", "meta.yaml"])
    def test_any_bytes_are_a_model_or_our_own_error(self, tmp_path, rng, file):
        zipfile.ZipFile(SAMPLES / "mono_model.zip").extractall(tmp_path)
        path, words = tmp_path / "mono_model" / file, SAMPLES / "test_tabbed_dictionary.txt"
        assert refusals(rng, path, path.read_bytes(), lambda _: read_mfa(path.parent, words), 60)
