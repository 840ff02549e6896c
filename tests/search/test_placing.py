from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr
from toys import joined

import voicefit
from voicefit.corpus.audio import audio_blocks
from voicefit.features.mfcc import Mfcc
from voicefit.features.pauses import cut_up, steady_frames
from voicefit.language.lexicon import Lexicon
from voicefit.language.text import plain_words

ADDED = "Seventeen yellow giraffes wandered through a garden"


@pytest.fixture(scope="module")
def long(corpus):
    return joined(corpus, np.random.default_rng(0), noise=0.03)


@pytest.fixture(scope="module")
def alone(recognizer, corpus, long):
    """For each piece, its words' times in the long recording, from aligning it alone."""
    results = (recognizer.align(piece, piece.text()) for piece in corpus)
    return [[(at + w.start, at + w.end) for w in result.words] for at, result in zip(long[1], results, strict=True)]


def share_close(result, pieces):
    errors = np.concatenate(pieces) - [(word.start, word.end) for word in result.words]
    return np.mean(np.abs(errors) < 0.0301)


def departures(result):
    return [doubt for doubt in result.doubts if doubt.kind != "doubtful"]


def test_a_long_recording_aligns_as_its_pieces_do(recognizer, corpus, long, alone):
    result = recognizer.align((long[0], 16000), " ".join(piece.text() for piece in corpus))
    assert (share_close(result, alone) > 0.95, departures(result)) == (True, [])


def test_omitted_added_and_replaced_sentences_are_marked(recognizer, corpus, long, alone):
    texts = [piece.text() for piece in corpus]
    texts[5], texts[12], texts[20] = "", f"{texts[12]} {ADDED}", ADDED
    result = recognizer.align((long[0], 16000), " ".join(texts))
    assert share_close(result, alone[:5] + alone[6:20] + alone[21:]) > 0.95
    found = sorted(departures(result), key=lambda doubt: doubt.kind)
    assert [(doubt.kind, doubt.text) for doubt in found] == [("unspoken", ADDED)] * 2 + [("untranscribed", "")] * 2
    for doubt, i in zip(found[2:], (5, 20), strict=True):
        assert alone[i - 1][-1][1] - 0.05 < doubt.start < alone[i][0][0] + 0.2
        assert alone[i][-1][1] - 0.2 < doubt.end < alone[i + 1][0][0] + 0.05


def test_a_transcript_may_start_minutes_late_and_run_on(recognizer, corpus, long, alone):
    result = recognizer.align((long[0], 16000), " ".join(piece.text() for piece in corpus[22:]) + f" {ADDED}" * 25)
    assert share_close(result, alone[22:]) > 0.93
    assert [doubt.kind for doubt in departures(result)] == ["untranscribed", "unspoken"]


def test_a_long_recording_with_another_transcript_is_refused(recognizer, long):
    with pytest.raises(voicefit.VoicefitError, match="does not align"):
        recognizer.align((long[0], 16000), f"{ADDED} " * 40)


def test_a_short_recording_survives_an_omission_too(recognizer, corpus, rng):
    samples, starts = joined(corpus[:3], rng)
    result = recognizer.align((samples, 16000), f"{corpus[0].text()} {corpus[2].text()}")
    ((doubt,),) = [departures(result)]
    assert (doubt.kind, starts[1] - 0.2 < doubt.start < doubt.end < starts[2]) == ("untranscribed", True)
    assert not any(doubt.start < word.start < doubt.end for word in result.words)


def test_a_long_recording_is_transcribed_and_enrolled_as_its_pieces_are(model, recognizer, corpus, long, tmp_path):
    said = {"all": " ".join(piece.text() for piece in corpus)}
    apart = voicefit.score(said, {"all": " ".join(recognizer.transcribe(piece).text for piece in corpus)}).wer
    whole = voicefit.score(said, {"all": recognizer.transcribe((long[0], 16000)).text}).wer
    assert whole < apart + 3
    soundfile.write(tmp_path / "all.wav", long[0][: int(16000 * long[1][15])], 16000)
    (recording,) = voicefit.read_corpus(tmp_path / "all.wav")
    for text in (" ".join(piece.text() for piece in corpus[:15] if piece is not corpus[5]), None):
        profile = voicefit.adapt(model, [replace(recording, transcript=text)], check=False)
        errors = [
            voicefit.score(corpus[15:], {u.name: recognizer.transcribe(u, p).text for u in corpus[15:]}).errors
            for p in (None, profile)
        ]
        assert (profile.left_out, errors[1] < 0.9 * errors[0]) == ((), True)


def test_confidence_finds_a_wrong_word_and_a_wrong_transcript(recognizer, speech, corpus):
    result = recognizer.align((speech[0], 16000), speech[1].replace("number", "giraffes"))
    assert min(result.words, key=lambda word: word.confidence).text == "giraffes"
    assert [(doubt.kind, "giraffes" in doubt.text) for doubt in result.doubts] == [("doubtful", True)]
    assert all(0 <= phone.confidence <= 1 for word in result.words for phone in word.phones)
    assert recognizer.align((speech[0], 16000), speech[1]).doubts == ()
    assert recognizer.align((speech[0], 16000), corpus[0].text()).doubts[0].kind == "mismatch"


def test_a_trusted_transcript_gets_the_same_times_and_no_verdict(recognizer, speech):
    def times(result):
        return [(phone.label, phone.start, phone.end) for word in result.words for phone in word.phones]

    audio = speech[0], 16000
    assert times(recognizer.align(audio, speech[1], trust_transcript=True)) == times(recognizer.align(audio, speech[1]))
    wrong = recognizer.align(audio, "nothing like it was said", trust_transcript=True)
    assert (len(wrong.words), wrong.doubts) == (5, ())
    assert {each.confidence for word in wrong.words for each in (word, *word.phones)} == {None}


@pytest.mark.parametrize("stand_in", ["((unclear))", "{LG}", "starding", "민아"])
def test_marks_and_unknown_words_leave_their_neighbours(recognizer, speech, stand_in):
    known, other = (
        recognizer.align((speech[0], 16000), speech[1].replace("starting", w)) for w in ("starting", stand_in)
    )
    assert other.words[5].text == stand_in
    for before, after in zip(known.words[:5] + known.words[6:], other.words[:5] + other.words[6:], strict=True):
        assert (after.start, after.end) == pytest.approx((before.start, before.end), abs=0.051)


def test_a_cut_off_word_aligns_as_a_fragment(recognizer, speech):
    words = recognizer.align((speech[0], 16000), speech[1]).words
    start, cut = int(16000 * words[5].start), int(16000 * words[5].phones[2].end)
    samples = np.concatenate([speech[0][:cut], np.zeros(2400), speech[0][start:]])
    found = recognizer.align((samples, 16000), speech[1].replace("starting", "sta- starting")).words
    assert (found[5].text, [phone.label for phone in found[5].phones]) == ("sta-", ["S", "T", "AA1"])
    shifts = [after.start - before.start for before, after in zip(words, found[:5] + found[6:], strict=True)]
    np.testing.assert_allclose(shifts, [0] * 5 + [(cut - start + 2400) / 16000] * 5, atol=0.051)


def test_the_audio_picks_the_reading_of_a_number(model, speech):
    """In this lexicon "one oh five" sounds as "phone number" does, and the usual "one hundred five" does not."""
    entries = {word: [" ".join(model.lexicon.pronounce(word)[0])] for word in plain_words(f"{speech[1]} hundred")}
    lexicon = Lexicon.of(entries | {"one": ["F OW1 N"], "oh": ["N AH1 M"], "five": ["B ER0"]})
    recognizer = voicefit.Recognizer(replace(model, lexicon=lexicon))
    word = recognizer.align((speech[0], 16000), speech[1].replace("phone number", "105")).words[3]
    assert (word.text, " ".join(phone.label for phone in word.phones)) == ("105", "F OW1 N N AH1 M B ER0")


def test_blocks_give_the_features_of_the_whole(model, long):
    samples = soxr.resample(long[0][:560_000], 16000, 44100)
    blocks = list(audio_blocks((samples, 44100), 16000))
    whole = replace(blocks[-1], samples=soxr.resample(samples, 44100, 16000))
    assert len(blocks) > 2
    np.testing.assert_allclose(model.front_end.listen(blocks).features, model.front_end(whole), atol=0.02)


def test_cuts_fall_in_pauses_and_where_the_voice_changes(corpus, rng):
    samples, starts = joined(corpus[:20], rng, noise=0.05)
    change = int(16000 * starts[8])
    samples[change:] = np.convolve(samples[change:], 0.7 ** np.arange(20), "same") / 9
    cepstra = Mfcc()(samples)
    steady = steady_frames(cepstra, Mfcc().decibel)
    assert steady[int(100 * starts[1]) - 200 : int(100 * starts[1]) - 70].all()
    cuts = np.array(cut_up(cepstra, steady, Mfcc().decibel))
    assert (cuts[1:, 0] == cuts[:-1, 1]).all()
    assert np.diff(cuts).max() <= 3100
    assert np.abs(cuts[:, 0] - 100 * starts[8] + 30).min() < 60
    assert (cepstra[cuts[1:, 0], 0] < np.median(cepstra[~steady, 0]) - 10 * Mfcc().decibel).all()
