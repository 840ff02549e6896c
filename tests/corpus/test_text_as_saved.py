import unicodedata

import numpy as np
import pytest
from toys import TableLikelihoods, toy_model

import voicefit
from voicefit.language.lexicon import read_lexicon
from voicefit.language.pronouncing import spell_out
from voicefit.search.forced import Transcript

TABLES = {
    "e.json": '[\n{"path": "wav/café 1.wav", "text": "Hello, there", "speaker": "미나"},\n'
    '{"path": "wav/b.wav", "text": "Bye", "speaker": "jo"}]',
    "a.csv": 'audio,text,speaker\nwav/café 1.wav,"Hello, there",미나\nwav/b.wav,Bye,jo\n',
    "b.CSV": "\ufeffMy audio list;;\r\n;;\r\nSpeaker ID;File Name;TRANSCRIPT\r\n"
    "미나;wav\\café 1.wav;Hello, there\r\n;;\r\njo; wav/b.wav ;Bye",
    "c.tsv": "client_id\tpath\tsentence\n미나\twav/café 1.wav\tHello, there\n\njo\t./wav/b.wav\tBye\n",
    "d.jsonl": '{"audio_filepath": "wav/café 1.wav", "text": "Hello, there", "speaker": "미나", "duration": 2}\n\n'
    '{"audio_filepath": "wav/b.wav", "text": "Bye", "speaker": "jo"}',
}


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("name", TABLES)
def test_manifests_read_alike(tmp_path, name, form):
    (tmp_path / "wav").mkdir()
    (tmp_path / "wav/café 1.wav").touch()
    (tmp_path / name).write_bytes(unicodedata.normalize(form, TABLES[name]).encode())
    assert [(u.name, u.speaker, u.audio, u.text()) for u in voicefit.read_corpus(tmp_path / name)] == [
        ("café_1", "미나", tmp_path / "wav/café 1.wav", "Hello, there"),
        ("b", "jo", tmp_path / "wav/b.wav", "Bye"),
    ]


def test_a_bad_row_costs_only_itself(tmp_path):
    (tmp_path / "m.csv").write_text("audio,text,start,end\na.wav,hi,0:01.5,3\nb.wav,hi, there,1,2\n,hi\nc.wav,hi,x,2\n")
    good, *bad = voicefit.read_corpus(tmp_path / "m.csv")
    assert (good.span, good.recording, good.fault) == ((1.5, 3), "a", "")
    assert [f"line {n}" in u.fault for n, u in enumerate(bad, 3)] == [True] * 3


def test_quotes_in_a_tsv_swallow_no_rows(tmp_path):
    (tmp_path / "m.tsv").write_text('path\tsentence\na.wav\t"No," she said.\nb.wav\t"Open\nc.wav\tshut"\n')
    assert [u.text() for u in voicefit.read_corpus(tmp_path / "m.tsv")] == ['"No," she said.', '"Open', 'shut"']


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff“Don’t RE-ENTER,”\r\nsaid   Zoe [laughter]…\r\n",
        "\x1b[32mDon't\x1b[0m re-enter,said Zoe!((sigh))",
        "don't re\u2011enter \u2013 said\u00a0zoe <unk>",
        "Don\u00b4t re-en\u00adter\u200b; said\u2014zoe. {NS}",
    ],
)
def test_transcripts_are_said_alike(model, tmp_path, typed):
    (tmp_path / "a.wav").touch()
    (tmp_path / "a.Txt").write_bytes(typed.encode())
    said, clean = (
        spell_out(model.lexicon, t) for t in (voicefit.read_corpus(tmp_path)[0].text(), "don't re-enter said zoe [x]")
    )
    assert [(w.pronunciations, w.guessed) for w in said] == [(w.pronunciations, False) for w in clean]


def test_a_transcript_finds_its_audio_under_either_form_of_an_accent(tmp_path):
    (tmp_path / unicodedata.normalize("NFD", "말.wav")).touch()
    (tmp_path / "말.txt").write_text("hello")
    assert [(u.name, u.text()) for u in voicefit.read_corpus(tmp_path)] == [("말", "hello")]


def test_words_that_only_one_side_has_are_counted(run, corpus, tmp_path):
    (tmp_path / "words.txt").write_text("yes Y EH S\nno N OW\nmaybe M EY B IY\n")
    (tmp_path / "lm.arpa").write_text("\\1-grams:\n-1 yes\n-1 never\n\\end\\\n")
    told = run("transcribe", corpus[0].audio, "--lexicon", tmp_path / "words.txt", "--lm", tmp_path / "lm.arpa")[2]
    assert ("1 words of the language model" in told, "2 words of the lexicon" in told) == (True, True)


@pytest.mark.parametrize(("columns", "first"), [("", "A"), ("0.1", "B"), ("1 0.5 0.1 1", "B"), ("1 0.5 1 0.1", "A")])
def test_probability_columns_decide_where_the_sound_is_nearly_even(rng, tmp_path, columns, first):
    model = toy_model(rng)
    (tmp_path / "odds.txt").write_text(f"x {columns} A\nx B\n")
    table = np.array([-1e4, -1e4, 0, -2, 0])[model.context.phones_of_states()] * np.ones((3, 1))
    transcript = Transcript(model, spell_out(read_lexicon(tmp_path / "odds.txt"), "x"))
    assert transcript.stays(transcript.search(TableLikelihoods(table)))["label"].tolist() == [first]
