"""The ways in which a written number, ordinal, time or sum of money is read aloud. Past English, only whole numbers."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from typing import Any

from voicefit.base.errors import UsageError

SCALES = "thousand|million|billion|trillion"
_AMOUNT = r"(\d{1,3}(?:,\d{3}){1,4}|\d{1,15}|(?=\.\d))(?:\.(\d{1,15}))?"
_MONEY = {"$": ("dollar", "cent", "cents"), "£": ("pound", "penny", "pence"), "€": ("euro", "cent", "cents")}
_SHORT_SCALES = {"k": "thousand", "m": "million", "bn": "billion"}
_FRACTIONS = {"2": ("half", "halves"), "4": ("quarter", "quarters")}


def number_readings(written: str, language: str) -> list[tuple[str, ...]]:
    """The usual reading first. There are none if this is no number. It must be in lower case."""
    if written.isalpha() or not language:
        return []
    if language != "en":
        if not written.isdecimal() or len(written) > 15:
            return []
        said = _engine(language).format_number(int(written)).text.lower()
        return [tuple(said.replace("\xad", "").replace("-", " ").split())]
    for pattern, read in _FORMS:
        if match := pattern.fullmatch(written):
            ways = read(*(group or "" for group in match.groups()))
            return list(dict.fromkeys(tuple(way.replace("-", " ").split()) for way in ways))
    return []


def require_language(language: str) -> None:
    if language:
        _engine(language)


@cache
def _engine(language: str = "en") -> Any:
    from unicode_rbnf import RbnfEngine

    if language not in (known := RbnfEngine.get_supported_languages()):
        raise UsageError(f"numbers cannot be read in the language '{language}'.\nGive '' or one of {' '.join(known)}.")
    return RbnfEngine.for_language(language)


def _spelled(digits: str, rules: str = "numbering") -> str:
    return _engine().format_number(int(digits.replace(",", "")), ruleset_names=[f"spellout-{rules}"]).text


def _counted(digits: str, rules: str = "numbering") -> Iterator[str]:
    plain = _spelled(digits, rules)
    with_and = re.sub(rf"\b(hundred|(?:{SCALES})(?!.* (?:hundred|{SCALES}))) (?!{SCALES})", r"\1 and ", plain)
    yield from (plain, with_and)
    yield from (re.sub("^one ", "a ", way) for way in (plain, with_and))


def _one_by_one(digits: str) -> Iterator[str]:
    said = " ".join(map(_spelled, digits))
    yield from (said, said.replace("zero", "oh"))


def _last_two(digits: str) -> str:
    return "hundred" if not int(digits) else f"oh {_spelled(digits)}" if int(digits) < 10 else _spelled(digits)


def _in_pairs(digits: str) -> list[str]:
    paired = len(digits) in (3, 4) and digits.isdigit() and int(digits) % 1000 and int(digits[0])
    return [f"{_spelled(digits[:-2])} {_last_two(digits[-2:])}"] if paired else []


def _quantity(whole: str, decimals: str = "") -> Iterator[str]:
    if not decimals:
        yield from (*_counted(whole), *_in_pairs(whole.replace(",", "")))
        return
    befores = [_spelled(whole)] if whole.strip("0") else ["zero", ""] if whole else ["", "zero"]
    yield from map(" point ".join, product(befores, _one_by_one(decimals)))


def _number(whole: str, decimals: str) -> Iterator[str]:
    if not decimals and whole.isdigit():
        if len(whole) == 4 and (1100 <= int(whole) < 2000 or 2010 <= int(whole) < 2100):
            yield from _in_pairs(whole)  # most likely a year
        if len(whole) > 1 and not int(whole[0]):
            yield from _one_by_one(whole)
    yield from _quantity(whole, decimals)
    if not decimals and whole.isdigit() and len(whole) != 2:
        yield from _one_by_one(whole)


def _money(sign: str, whole: str, decimals: str, scale: str) -> Iterator[str]:
    unit, small, smalls = _MONEY[sign]
    units = unit if whole == "1" else f"{unit}s"
    if scale or len(decimals) not in (0, 2):
        yield from (f"{way} {_SHORT_SCALES.get(scale, scale)} {unit}s" for way in _quantity(whole, decimals))
    elif not decimals.strip("0"):
        yield from (f"{way} {name}" for name in (units, unit, "") for way in _quantity(whole or "0"))
        yield from [f"a {unit}"] * (whole == "1")
    else:
        change = f"{_spelled(decimals)} {small if int(decimals) == 1 else smalls}"
        if not whole.strip("0"):
            yield change
            return
        endings = f"{units} and {change}", f"{units} {change}", f"{units} {_spelled(decimals)}", _last_two(decimals)
        yield from map(" ".join, product(_counted(whole), endings))


def _decade(digits: str) -> Iterator[str]:
    return (re.sub("y$", "ie", way) + "s" for way in [*_in_pairs(digits), _spelled(digits)][:1])


def _time(hours: str, minutes: str) -> Iterator[str]:
    return (f"{_spelled(hours)} {way}" for way in ([_last_two(minutes)] if int(minutes) else ["o'clock", ""]))


def _fraction(top: str, bottom: str) -> Iterator[str]:
    one, many = _FRACTIONS.get(bottom) or (_spelled(bottom, "ordinal"), _spelled(bottom, "ordinal") + "s")
    yield from (f"one {one}", f"a {one}") if top == "1" else (f"{_spelled(top)} {many}",)
    yield f"{_spelled(top)} {_spelled(bottom)}"


_READERS: dict[str, Callable[..., Iterator[str]]] = {
    _AMOUNT: _number,
    rf"([$£€]){_AMOUNT}\s*({SCALES}|k|m|bn)?": _money,
    rf"{_AMOUNT}%": lambda whole, decimals: (f"{way} percent" for way in _quantity(whole, decimals)),
    r"(\d{1,3}(?:,\d{3}){1,4}|\d{1,15})(?:st|nd|rd|th)": lambda digits: _counted(digits, "ordinal"),
    r"(\d{1,3}0)'?s": _decade,
    r"(\d{1,2}):([0-5]\d)": _time,
    r"(\d{1,2})/(\d{1,2})": _fraction,
    r"(\d{16,40})": _one_by_one,
    "&": lambda: iter(["and"]),
}
_FORMS = [(re.compile(pattern), read) for pattern, read in _READERS.items()]
