"""Sphinx's files, against PocketSphinx itself."""

from dataclasses import replace

import numpy as np
import pytest
from peers import sphinx_folder, unpacked_sphinx
from toys import ENROL, refusals

import voicefit
from voicefit.acoustic.statistics import GmmStats
from voicefit.adaptation.mllr_priors import with_tree_and_reductions
from voicefit.corpus.audio import Audio
from voicefit.enrolment.enrol import fit_profile
from voicefit.enrolment.takes import Take
from voicefit.formats.binary import parsing
from voicefit.formats.sphinx.arrays import encode_array, normalised, parse_array
from voicefit.formats.sphinx.folder import read_sphinx
from voicefit.formats.sphinx.mdef import parse_mdef
from voicefit.formats.sphinx.trie import read_trie
from voicefit.model.changes import Adapted
from voicefit.model.scoring import scorer_for
from voicefit.model.speech import Speech

pocketsphinx = pytest.importorskip("pocketsphinx")


@pytest.fixture(scope="module")
def sphinx(lexicon):
    return with_tree_and_reductions(read_sphinx(sphinx_folder(), lexicon))


def decoded(samples, **options):
    decoder = pocketsphinx.Decoder(
        lm=None, loglevel="FATAL", compallsen=True, **{k: str(v) for k, v in options.items()}
    )
    decoder.set_align_text("please say your name")
    decoder.start_utt()
    decoder.process_raw((32768 * samples).astype("<i2").tobytes(), full_utt=True)
    decoder.end_utt()
    return [(each.word, each.start_frame, each.end_frame, each.ascore) for each in decoder.seg() or ()]


@pytest.mark.parametrize("extra", ["", "-transform legacy -lifter 0 -nfilt 30 -remove_noise no"])
def test_cepstra_are_pocketsphinxs(speech, tmp_path, extra):
    from voicefit.formats.sphinx.features import front_end_of

    (tmp_path / "params").write_text(text := (sphinx_folder() / "feat.params").read_text() + extra)
    samples = np.rint(32768 * speech[0]) / 32768
    decoded(samples, featparams=tmp_path / "params", mfclogdir=tmp_path)
    theirs = np.fromfile(next(tmp_path.glob("*.mfc")), ">f4")[1:].reshape(-1, 13)
    ours = front_end_of(text, 3, None, "").analysis.analyser()(samples.astype(np.float32))
    assert np.abs(ours - theirs[: len(ours)]).mean() < 0.01 * theirs.std(axis=0).mean()


def test_tied_scores_and_statistics_match_a_naive_sum(sphinx, speech):
    gmm, x = sphinx.plain, sphinx.front_end(Audio("", speech[0], 1))[50:56]
    states, scorer = np.array([0, 900, 4000, 900, 77, 5000]), scorer_for(Adapted.unchanged(sphinx))
    terms = -0.5 * (np.log(2 * np.pi * gmm.variances) + (x[:, None].astype(float) - gmm.means) ** 2 / gmm.variances)
    own = terms.reshape(6, -1, 128, 3, 13).sum(axis=4)[np.arange(6), gmm.pools[states]]
    own += np.log(gmm.state_weights[:, states]).transpose(1, 2, 0)
    totals = np.logaddexp.reduce(own, axis=1)
    np.testing.assert_allclose(scorer.prepare(x).block(0, 6)[np.arange(6), states], totals.sum(axis=1), atol=1e-2)
    np.testing.assert_allclose(scorer.prepare(x).block(0, 6, states).diagonal(), totals.sum(axis=1), atol=1e-2)
    sums = np.zeros((len(gmm.sizes), 128, 39))
    np.add.at(sums, gmm.pools[states], np.repeat(np.exp(own - totals[:, None]), 13, axis=2) * x[:, None])
    found = GmmStats.gather(gmm, x, scorer.share(x, states)).sums
    assert np.abs(found - sums.reshape(-1, 39)).sum() < 0.15 * np.abs(sums).sum()


def test_the_binary_language_model_scores_as_pocketsphinx_does():
    path = sphinx_folder().parent / "en-us-phone.lm.bin"
    ours, theirs = read_trie(path), pocketsphinx.NGramModel.readfile(str(path))
    for words in np.random.default_rng(0).choice(["AH", "N", "T", "S", "ZH", "OY", "NG"], (60, 3)).tolist():
        state = np.zeros(1, int)
        for word in words:
            log_prob, state = ours.step(state, np.array([ours.index[word]]))
        assert log_prob[0] == pytest.approx(theirs.prob(words[::-1]) * np.log(1.0001), abs=1e-3)


def test_the_text_definition_gives_the_same_model(sphinx, lexicon, tmp_path):
    unpacked = read_sphinx(unpacked_sphinx(tmp_path / "text"), lexicon)
    assert np.array_equal(unpacked.context.table, sphinx.context.table)
    np.testing.assert_allclose(unpacked.plain.state_weights, normalised(sphinx.plain.state_weights), rtol=1e-2)


@pytest.mark.parametrize("method", ["mllr:classes=1,shape=full", "mllr-ica:classes=1"])
def test_pocketsphinx_hears_the_transform_as_it_does_the_folder(sphinx, speech, tmp_path, method):
    profile = voicefit.adapt(sphinx, ENROL, method, check=False)
    for name in ("a.mllr", "folder", "folder"):
        voicefit.export_profile("sphinx", sphinx, profile, tmp_path / name)
    by_file, by_folder, plain = (
        decoded(speech[0], **each) for each in ({"mllr": tmp_path / "a.mllr"}, {"hmm": tmp_path / "folder"}, {})
    )
    assert [each[:3] for each in by_file] == [each[:3] for each in by_folder]
    assert by_file != plain


def test_what_sphinx_cannot_hold_is_refused_with_a_method_that_it_can(sphinx, tmp_path):
    for method, name in (("map", "a.mllr"), ("pace", "a.mllr"), ("fmllr", "folder")):
        with pytest.raises(voicefit.VoicefitError, match="mllr:classes=1"):
            voicefit.export_profile(
                "sphinx", sphinx, voicefit.adapt(sphinx, ENROL, method, check=False), tmp_path / name
            )
    (tmp_path / "means").write_text("somebody's")
    with pytest.raises(voicefit.VoicefitError, match="overwritten"):
        voicefit.export_profile("sphinx", sphinx, voicefit.Profile("a", sphinx.fingerprint), tmp_path)


def test_pace_follows_the_speed_and_reaches_the_folder(sphinx, corpus, tmp_path):
    paces = []
    for repeats in (1, 2):
        speeches = (Speech.of(sphinx, u.load(16000), u.text()) for u in corpus[:5])
        takes = [
            Take.of(Adapted.unchanged(sphinx), replace(s, features=s.features.repeat(repeats, 0))) for s in speeches
        ]
        paces.append((profile := fit_profile(sphinx, "a", takes, "pace")).changes[0].factor)
    assert 2 < paces[1] / paces[0] < 3  # n frames linger n - 1 times
    voicefit.export_profile("sphinx", sphinx, profile, tmp_path)
    old, new = (parse_array((each / "transition_matrices").read_bytes())[5, 0] for each in (sphinx_folder(), tmp_path))
    assert new[0] / new[1] == pytest.approx(paces[1] * old[0] / old[1])


@pytest.fixture
def continuous(tmp_path, rng):
    names = "AA", "B", "SIL"
    rows = [f"{name} - - - n/a {i} {3 * i} {3 * i + 1} {3 * i + 2} N" for i, name in enumerate(names)]
    sizes = "3 n_base", "1 n_tri", "16 n_state_map", "10 n_tied_state", "9 n_tied_ci_state", "3 n_tied_tmat"
    (tmp_path / "mdef").write_text("\n".join(["0.3", *sizes, *rows, "AA B SIL e n/a 0 0 9 2 N"]))
    (tmp_path / "feat.params").write_text("-feat 1s_c_d_dd\n-cmn current\n")
    (tmp_path / "a.dic").write_text("ba B AA\n")
    arrays = {"means": rng.normal(size=(10, 1, 2, 39)), "variances": 1 + rng.random((10, 1, 2, 39))}
    arrays |= {
        "mixture_weights": np.ones((10, 1, 2)),
        "transition_matrices": np.tile(np.eye(3, 4) + np.eye(3, 4, 1), (3, 1, 1)),
    }
    for name, values in arrays.items():
        (tmp_path / name).write_bytes(encode_array(values))
    return tmp_path, arrays["means"]


def test_a_continuous_model_backs_off_to_a_listed_context(continuous):
    model = voicefit.import_model("sphinx", continuous[0])
    b, aa = model.topology.phones_of(["B", "AA"])
    states = model.context.states_of(np.array([[b, aa, b, 2, 1], [aa, aa, b, 2, 1]]))
    np.testing.assert_allclose(model.plain.of_states(states).means, continuous[1][[9, 1]].reshape(-1, 39), rtol=1e-6)


@pytest.mark.parametrize("file", ["mdef", "feat.params", "means", "mixture_weights", "transition_matrices"])
def test_any_bytes_are_a_model_or_our_own_error(continuous, rng, file):
    path = continuous[0] / file
    assert refusals(rng, path, path.read_bytes(), lambda _: read_sphinx(path.parent, None), 120)


def test_any_packed_bytes_are_a_value_or_our_own_error(tmp_path, rng):
    def read_mdef(path):
        with parsing(path, "a definition"):
            parse_mdef(path.read_bytes())

    assert refusals(rng, tmp_path / "a", (sphinx_folder() / "mdef").read_bytes(), read_mdef, 60)
    assert refusals(rng, tmp_path / "a", (sphinx_folder().parent / "en-us-phone.lm.bin").read_bytes(), read_trie, 60)
