import pytest

from voicefit import VoicefitError
from voicefit.acoustic.topology import standard_topology
from voicefit.language.lexicon import Lexicon, read_lexicon
from voicefit.language.pronouncing import spell_out
from voicefit.language.text import plain_words


def test_common_layouts_read_alike(tmp_path):
    path = tmp_path / "lexicon"
    path.write_bytes(
        ";;; old\r\nTHE  DH AH0 # weak\r\n\r\nthe(2)\tDH IY1\r\nthe\t0.5\t1.0\tDH AH0\r\n".encode("utf-8-sig")
    )
    assert read_lexicon(path).pronounce("The") == (("DH", "AH0"), ("DH", "IY1"))


def test_phones_that_the_model_lacks_are_named(tmp_path):
    (tmp_path / "lexicon").write_text("a A1\nb Q\n")
    with pytest.raises(VoicefitError, match=r"lacks: Q \(line 2\)\."):
        read_lexicon(tmp_path / "lexicon", standard_topology("A"))


def test_a_transcript_keeps_its_spellings():
    lexicon = Lexicon.of({"'em": ["M"], "em": ["E M"], "don't": ["D"], "ice": ["I"], "cold": ["C"], "etc.": ["T"]})
    words = spell_out(lexicon, "“Don’t” — 'em, 'em' [door slams] Ice-cold... Zorp! etc.")
    assert [(word.spelling, word.pronunciations) for word in words] == [
        ("Don’t", (("D",),)),
        ("'em", (("M",),)),
        ("em", (("E", "M"),)),
        ("[door slams]", ()),
        ("Ice-cold", (("I", "C"),)),
        ("Zorp", ()),
        ("etc.", (("T",),)),
    ]


def test_adding_keeps_both_pronunciations():
    both = Lexicon.of({"a": ["A"]}) + Lexicon.of({"a": ["B", "A"], "c": ["C"]})
    assert (both.pronounce("a"), len(both)) == ((("A",), ("B",)), 2)


def test_plain_words():
    assert plain_words("Cafe\u0301, <unk> it’s well-known -- 5%!") == [
        "café",
        "it's",
        "well",
        "known",
        "five",
        "percent",
    ]
