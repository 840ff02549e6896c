import json
import unicodedata
from dataclasses import replace

import pytest

import voicefit
from voicefit.language.lexicon import Lexicon
from voicefit.language.pronouncing import spell_out
from voicefit.language.text import plain_words

CYRILLIC = dict(zip("abcdefghijklmnopqrstuvwxyz", "абвгдежзийклмнопрстуфхцчшщ", strict=True))


def test_letters_are_phones_and_hangul_is_split():
    lexicon = Lexicon.of_graphemes(["한글", unicodedata.normalize("NFD", "Café"), "don't", "b12"])
    assert lexicon.pronounce("한글") == (tuple("\u1112\u1161\u11ab\u1100\u1173\u11af"),)
    words = spell_out(replace(lexicon, language=""), "CAFÉ, 근! [noon] 12 zoo")
    assert [(w.spelling, ["".join(way) for way in w.pronunciations]) for w in words] == [
        ("CAFÉ", ["café"]),
        ("근", ["\u1100\u1173\u11ab"]),
        ("[noon]", []),
        ("12", []),
        ("zoo", []),
    ]


def test_a_model_of_graphemes_in_another_script_aligns_adapts_and_transcribes(corpus, recognizer, tmp_path):
    foreign = [
        replace(u, transcript=" ".join(plain_words(u.text())).translate(str.maketrans(CYRILLIC))) for u in corpus
    ]
    (tmp_path / "text").write_text("\n".join(u.text() for u in foreign))
    voicefit.train(foreign, "graphemes", recipe="lda-mllt", lm=tmp_path / "text").save(tmp_path / "model")
    model = voicefit.load_model(tmp_path / "model")
    assert model.lexicon.language == ""
    own, profile = voicefit.Recognizer(model), voicefit.adapt(model, foreign[:8], "map", check=False)
    words, known = (
        own.align(foreign[9], foreign[9].text(), profile).words,
        recognizer.align(corpus[9], corpus[9].text()).words,
    )
    assert [phone.label for phone in words[0].phones] == list(words[0].text.replace("'", ""))
    assert [word.start for word in words] == pytest.approx([word.start for word in known], abs=0.15)
    assert voicefit.score(foreign[9:], {u.name: own.transcribe(u, profile).text for u in foreign[9:]}).wer < 20


def test_ipa_phones(corpus, lexicon, tmp_path):
    ipa = {"P": "pʰ", "IY1": "iː", "Z": "z̥", "CH": "t͡ʃ", "AH0": "ə"}  # noqa: RUF001
    lines = (" ".join(ipa.get(part, part) for part in line.split()) for line in lexicon.read_text().splitlines())
    (tmp_path / "ipa").write_text("\n".join(lines), "utf-8")
    model = voicefit.train(corpus, tmp_path / "ipa", recipe="monophone-lpcc")
    take = next(u for u in corpus if u.text().startswith("Please"))
    labels = [phone.label for phone in voicefit.Recognizer(model).align(take, take.text()).words[0].phones]
    assert labels == [ipa["P"], "L", ipa["IY1"], ipa["Z"]]


def test_characters_are_scored_and_numbers_follow_the_language(run, tmp_path):
    (tmp_path / "said").write_text(unicodedata.normalize("NFD", "a 불을 켜 줘, 3"), "utf-8")
    (tmp_path / "heard").write_text("a 불을꺼줘 삼", "utf-8")
    scored = json.loads(
        run("score", tmp_path / "said", tmp_path / "heard", "--unit", "char", "--language", "ko", "--json")[1]
    )
    assert (scored["errors"], scored["words"], scored["cer"]) == (1, 5, 20)
