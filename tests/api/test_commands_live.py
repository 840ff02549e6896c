import io
import json
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import soxr
from toys import ENROL, TEST

import voicefit
from voicefit.api.prompting import prompts_for
from voicefit.language.text import plain_words


@pytest.fixture(scope="module")
def takes():
    """Those with no long pause in them."""
    return [u for u in voicefit.read_corpus(TEST) if len(u.text().split()) <= 12][:6]


@pytest.fixture
def grammar(tmp_path, takes):
    (tmp_path / "commands.txt").write_text("\n".join(take.text().strip() for take in takes[:4]))
    return tmp_path / "commands.txt"


def live(clips, pause=1.8):
    gap = np.zeros(int(16000 * pause))
    samples = np.concatenate([gap, *(part for clip in clips for part in (clip, gap))])
    return (samples + 2e-4 * np.random.default_rng(0).standard_normal(len(samples))).astype(np.float32)


def clips_of(takes):
    return [take.load(16000).samples for take in takes]


def pipe(monkeypatch, samples, header=False):
    soundfile.write(data := io.BytesIO(), samples.clip(-1, 1), 16000, "PCM_16", format="WAV" if header else "RAW")
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(isatty=lambda: False, buffer=io.BytesIO(data.getvalue())))


def expected(takes):
    return [plain_words(take.text()) for take in takes[:4]] + [[]] * (len(takes) - 4)


def test_speech_outside_the_grammar_is_no_match(run, recognizer, takes, grammar, rng):
    lines = run("transcribe", *(take.audio for take in takes), "--grammar", grammar)[1].splitlines()
    assert [plain_words(line.partition(" ")[2]) for line in lines] == expected(takes)
    forced = recognizer.transcribe(takes[5], grammar=["yes", "no"], threshold=0)
    assert (forced.text in ("yes", "no"), forced.confidence < 0.1) == (True, True)
    assert not recognizer.transcribe((0.1 * rng.standard_normal(32000), 16000), grammar=["yes", "hush"]).matched


@pytest.mark.parametrize("rate", [16000, 44100])
def test_a_stream_does_not_depend_on_the_size_of_its_pieces(recognizer, profile, takes, grammar, rng, rate):
    samples, results = soxr.resample(live(clips_of(takes)), 16000, rate), []
    for cuts in ([], np.sort(rng.integers(len(samples), size=3000))):
        stream = recognizer.stream(profile, grammar, rate=rate)
        results.append([result for piece in np.split(samples, cuts) for result in stream.feed(piece)] + stream.finish())
    assert results[0] == results[1]
    assert [plain_words(result.text) for result in results[0]] == expected(takes)


def test_a_stream_hears_as_files_do_with_partials_and_true_times(recognizer, profile, speech):
    whole, stream, partials, ends = (
        recognizer.transcribe((speech[0], 16000), profile),
        recognizer.stream(profile),
        [],
        [],
    )
    samples = live([speech[0]], 2)
    for at in range(0, len(samples), 160):
        ends += [(result, at / 16000) for result in stream.feed(samples[at : at + 160])]
        partials.append(stream.partial.text)
    ((result, when),) = ends
    assert voicefit.score({"a": speech[1]}, {"a": result.text}).errors <= 2
    assert result.words[-1].end == pytest.approx(2 + whole.words[-1].end, abs=0.05)
    assert when == pytest.approx(result.words[-1].end + 1, abs=0.15)
    assert any(partial and partial != result.text and result.text.startswith(partial) for partial in partials)


def test_the_pause_can_be_set_and_the_end_is_not_lost(recognizer, takes):
    samples = live(clips_of(takes[:2]), 1.5)[:-24000]
    for pause, counts in ((1.0, (1, 1)), (3.0, (0, 1))):
        stream = recognizer.stream(pause=pause)
        assert (len(stream.feed(samples)), len(stream.finish())) == counts


def test_a_stream_that_starts_in_mid_speech_keeps_its_start(recognizer, speech):
    vowel = np.tile(speech[0][3200:4000], 16)
    stream = recognizer.stream()
    (result,) = stream.feed(np.concatenate([vowel, speech[0]])) + stream.finish()
    assert result.start == 0


def test_a_profile_keeps_the_mean_that_a_stream_starts_from(model, profile, tmp_path):
    profile.save(tmp_path / "p")
    means = [model.front_end.listen(u.blocks(16000)).mean for u in voicefit.read_corpus(ENROL)]
    np.testing.assert_allclose(voicefit.load_profile(tmp_path / "p").cepstral_mean, np.mean(means, axis=0), atol=2)


@pytest.mark.parametrize("header", [False, True])
def test_listen_prints_a_line_an_utterance(run, monkeypatch, takes, grammar, header):
    pipe(monkeypatch, live(clips_of(takes)), header)
    status, printed, _ = run("listen", "--grammar", grammar)
    lines = list(map(json.loads, printed.splitlines()))
    assert (status, [plain_words(line["text"]) for line in lines]) == (0, expected(takes))
    assert [line["matched"] for line in lines] == [True] * 4 + [False] * 2
    pipe(monkeypatch, live([]), True)
    assert "give its rate" in run("listen", "--grammar", grammar, "--rate", 8000)[2]


def test_listen_takes_a_microphone(run, monkeypatch, takes, grammar):
    data = io.BytesIO((32767 * live(clips_of(takes[:1]))).astype("<i2").tobytes())

    class Microphone(io.IOBase):
        def read(self, count):
            if not (piece := data.read(2 * count)):
                raise KeyboardInterrupt
            return np.frombuffer(piece, "<i2")[:, None], False

    device = SimpleNamespace(InputStream=lambda *given, **named: Microphone(), PortAudioError=LookupError)
    monkeypatch.setitem(sys.modules, "sounddevice", device)
    assert plain_words(json.loads(run("listen", "--grammar", grammar, "--microphone")[1])["text"]) == expected(takes)[0]


def test_enrol_asks_again_and_keeps_a_corpus(run, monkeypatch, takes, grammar, tmp_path):
    by_words = {tuple(plain_words(take.text())): take.load(16000).samples for take in takes}
    prompts = [p for p, _ in zip(prompts_for(voicefit.load_model(grammar=grammar), None), range(4), strict=False)]
    a, b, c, d = (by_words[tuple(plain_words(prompt))] for prompt in prompts)
    pipe(monkeypatch, live([30 * a, a, np.zeros(16000 * 7), b, d, c, d], 2.2))
    status, printed, warned = run("enrol", "민아", "-o", tmp_path / "voices", "--grammar", grammar, "--seconds", 99)
    assert [line[5:] for line in printed.splitlines()[:7]] == [prompts[i] for i in (0, 0, 1, 1, 2, 2, 3)]
    assert (status, [word in warned for word in ("clipped", "silent", "does not match")]) == (0, [True] * 3)
    assert [(u.speaker, u.text().strip()) for u in voicefit.read_corpus(tmp_path / "voices")] == [
        ("민아", p) for p in prompts
    ]
    check = voicefit.load_profile(tmp_path / "voices/민아.profile").check
    assert (check.unit, check.words, check.errors_after, check.helped) == ("commands", 4, 0, True)
    pipe(monkeypatch, live([a], 2.2))
    run("enrol", "민아", "-o", tmp_path / "voices", "--grammar", grammar)
    assert len(voicefit.read_corpus(tmp_path / "voices")) == 5


def test_prompts_cover_the_phones_first(model):
    narrowed = voicefit.load_model(grammar=["no", "no no", "on", "zoo", "no show"])
    assert [p for p, _ in zip(prompts_for(narrowed, None), range(3), strict=False)][:1] == ["no show"]
    texts = [p for p, _ in zip(prompts_for(model, None), range(8), strict=False)]
    assert len({p.rstrip("012") for w in plain_words(" ".join(texts)) for p in model.lexicon.pronounce(w)[0]}) == 39


def test_adapt_and_compare_count_commands_and_list_confusions(run, takes, grammar, tmp_path):
    (voice := tmp_path / "voice").mkdir()
    for take, text in zip(takes[:4], [*(take.text() for take in takes[:3]), takes[0].text()], strict=True):
        soundfile.write(voice / f"{take.name}.wav", take.load(16000).samples, 16000)
        (voice / f"{take.name}.txt").write_text(text)
    said, heard = (" ".join(plain_words(takes[i].text())) for i in (0, 3))
    printed = run("adapt", voice, "-o", tmp_path, "--grammar", grammar, "--trust-transcripts")[1]
    assert (
        "on 4 unseen commands, 1 errors before and 1 after" in printed,
        f"'{said}' was confused with '{heard}'" in printed,
    ) == (True, True)
    run("compare", ENROL, voice, "--grammar", grammar, "--method", "auto", "--seconds", 10, "-o", tmp_path / "r.html")
    report = json.loads((tmp_path / "r.json").read_text())
    assert (report["unit"], report["cells"][0]["wer"], report["cells"][0]["confusions"]) == (
        "commands",
        25,
        [[said, heard, 1]],
    )
    assert heard in (tmp_path / "r.html").read_text()


def test_a_stream_restores_8_bit_speech_with_no_telephone_restorer(model, takes):
    def heard(**lacking):
        stream = voicefit.Recognizer(replace(model, front_end=replace(model.front_end, **lacking))).stream()
        return [result.words for result in stream.feed(np.rint(128 * live(clips_of(takes[:2]))) / 128)]

    assert heard() == heard(widening=None) != heard(widening=None, smoothing=None)
