import re
from itertools import product

import pytest

import voicefit
from voicefit import VoicefitError
from voicefit.language.grammar import accepts, read_grammar, sample_phrases


def jsgf(tmp_path, rules):
    (tmp_path / "g").write_text(f"#JSGF V1.0 UTF-8 en;\ngrammar com.home;\n{rules}")
    return read_grammar(tmp_path / "g")


def test_a_list_reads_as_it_is_typed(tmp_path):
    (tmp_path / "g").write_bytes("# home\r\nLights on!\r\n\r\n lights OFF \r\nlights\r\n".encode("utf-8-sig"))
    assert set(sample_phrases(read_grammar(tmp_path / "g"), 99, 9)) == {"Lights on", "Lights OFF", "Lights"}


def test_jsgf(tmp_path):
    rules = """/* doors */ public <c> = [please] (/3/ open {o} | /0/ smash | /1/ "shut down") <com.home.d> <NULL>;
    // one
    <d> = door | <VOID> hatch; public <count> = one | one and <count>; <unused> = no;"""
    expected = {f"{a}{b} door" for a in ("", "please ") for b in ("open", "shut down")} | {"one", "one and one"}
    assert set(sample_phrases(jsgf(tmp_path, rules), 300, 4)) == expected


def test_random_rules_match_as_regular_expressions_do(tmp_path, rng):
    def expansion(depth):
        if not depth:
            return (word := rng.choice(["a", "b"])), word
        (a, x), (b, y) = expansion(rng.integers(depth)), expansion(depth - 1)
        forms = [
            (f"{a} {b}", x + y),
            (f"({a}|{b})", f"({x}|{y})"),
            (f"[{b}]", f"({y})?"),
            (f"({b})*", f"({y})*"),
            (f"({b})+", f"({y})+"),
        ]
        return forms[rng.integers(5)]

    for _ in range(40):
        rule, pattern = expansion(4)
        grammar = jsgf(tmp_path, f"public <r> = {rule};")
        for words in (each for length in range(1, 5) for each in product("ab", repeat=length)):
            assert accepts(grammar, " ".join(words)) == bool(re.fullmatch(pattern, "".join(words)))


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("<a> = x;", "no public rule"),
        ("public <a> = x\n(y;", "line 4: expected '\\)'"),
        ("public <a> = <b>;", "does not define"),
        ("public <a> = x | <a> y;", "other than at its end"),
        ("import <x.*>; public <a> = x;", "imports are not read"),
        ("public <a> = " + "(" * 999, "nest over"),
        (
            "public <r0> = <r1> <r1>;"
            + "".join(f"<r{i}> = <r{i + 1}> <r{i + 1}>;" for i in range(1, 40))
            + "<r40> = x;",
            "too large",
        ),
    ],
)
def test_bad_grammars_are_refused_with_the_cause(tmp_path, rules, message):
    with pytest.raises(VoicefitError, match=message):
        jsgf(tmp_path, rules)


def test_any_text_is_a_grammar_or_our_own_error(tmp_path, rng):
    pieces, read = ["<a>", "<b>", "x", "y", "x", *'|*+()[]{}/";', "public", "/1/", "=", "<NULL>"], 0
    for _ in range(600):
        try:
            read += jsgf(
                tmp_path, f"public <a> = {' '.join(rng.choice(pieces, rng.integers(1, 5)))}; <b> = x;"
            ).is_grammar
        except VoicefitError as error:
            assert str(tmp_path) in str(error)
    assert read > 20


def test_plain_text_is_a_language_model(tmp_path, speech):
    (tmp_path / "text").write_text("Please enter your phone number. Starting with the areacode!\nEnter 2 more")
    model = voicefit.load_model(lm=tmp_path / "text")
    assert (
        voicefit.Recognizer(model).transcribe((speech[0], 16000)).text
        == "please enter your phone number starting with the areacode"
    )
    assert "two" in model.language_model.vocabulary
