import json
import re
from dataclasses import replace
from itertools import chain
from xml.etree import ElementTree

import pytest
from toys import ENROL, TEST

import voicefit
from voicefit.adaptation.chains import expand_lists
from voicefit.evaluation.trials import cross_validation_trials


@pytest.fixture(scope="module")
def tests():
    return voicefit.read_corpus(TEST)[:4]


def test_lists_of_settings_multiply():
    assert list(expand_lists("mllr-pca:dims=8,10,classes=1+map:tau=1,2.5")) == [
        f"mllr-pca:dims={dims},classes=1+map:tau={tau}" for dims in (8, 10) for tau in (1, 2.5)
    ]


def test_a_cell_equals_adapting_transcribing_and_scoring(model, recognizer, tests):
    report = voicefit.compare(model, ENROL, tests, methods=["mllr-pca", "none"], seconds=[1, 12], jobs=1)
    takes = voicefit.read_corpus(ENROL)
    lengths = [take.load(16000).seconds for take in takes]
    used = next(count for count in range(len(takes)) if sum(lengths[: count + 1]) > 12)
    profile = voicefit.adapt(model, takes[:used], "mllr-pca", check=False)
    before, after = ({u.name: recognizer.transcribe(u, given).text for u in tests} for given in (None, profile))
    expected, cell = voicefit.score({u.name: u.text() for u in tests}, after, against=before), report.cells[1]
    assert (cell.wer, cell.interval, report.unadapted_wer) == (
        expected.wer,
        expected.against.interval,
        expected.against.wer,
    )
    assert [cell.enrolled_seconds for cell in report.cells[:2]] == pytest.approx([lengths[0], sum(lengths[:used])])
    assert report.cells[3].difference == 0


def test_cross_validation_tests_each_utterance_once_and_never_enrols_on_it():
    corpus = voicefit.read_corpus([ENROL, TEST])
    trials = cross_validation_trials(corpus)
    assert sorted(u.name for trial in trials for u in trial.tests) == sorted(u.name for u in corpus)
    for trial in trials:
        assert not set(trial.enrolment) & set(trial.tests)
        assert {u.speaker for u in chain(trial.enrolment, trial.tests)} == {trial.speaker}


def test_enrolling_on_the_test_speech_is_refused(model):
    with pytest.raises(voicefit.VoicefitError, match="in both"):
        voicefit.compare(model, TEST, TEST)


def test_names_stay_text_in_a_page_that_fetches_nothing(model, tests, tmp_path):
    corpus = [replace(test, speaker="<script>x</script>") for test in tests[:2]]
    voicefit.write_report(tmp_path / "r.html", voicefit.compare(model, corpus, methods=["map"], seconds=[5]))
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "&lt;script&gt;" in page
    assert not re.search("<script|src=|href=", page)
    assert len(ElementTree.fromstring(re.search("<svg.*</svg>", page)[0]).findall("{*}circle")) == 1


def test_the_command_prints_a_table_and_writes_both_files(run, tmp_path):
    status, out, _ = run("compare", ENROL, "--method", "map:tau=5,9", "l1", "--seconds", "8", "-o", tmp_path / "r.html")
    cells = json.loads((tmp_path / "r.json").read_text())["cells"]
    assert (status, [cell["method"] for cell in cells]) == (0, ["map:tau=5", "map:tau=9", "l1"])
    assert all(f"{cell['wer']:.2f}" in text for cell in cells for text in (out, (tmp_path / "r.html").read_text()))
