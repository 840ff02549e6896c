"""Reading n-grams in the ARPA text format."""

import math
import re
from array import array
from collections.abc import Iterator

import numpy as np

from voicefit.base.errors import VoicefitError
from voicefit.base.files import PathLike
from voicefit.language.ngram import BEGIN, END, UNKNOWN, Grams, Ngram, build_ngram

_HEADING = re.compile(r"^[ \t]*\\(?:(\d{1,3})-grams:|end\\)", re.MULTILINE)
_COUNT = re.compile(r"ngram\s+(\d{1,3})\s*=\s*(\d{1,12})")
_IMPOSSIBLE = -99.0
_PIECE = 1 << 20  # characters split at a time, so that a large file is never held as separate lines


def parse_arpa(text: str, path: PathLike) -> Ngram:
    headings = list(_HEADING.finditer(text))
    numbers = [heading[1] for heading in headings]
    if numbers[:1] != ["1"]:
        raise VoicefitError(f"{path} is not an ARPA language model: it has no `\\1-grams:` line.")
    if numbers != [*map(str, range(1, len(headings))), None]:
        raise VoicefitError(
            f"{path} is cut short or out of order: its sections must rise from 1 and close with \\end\\."
        )
    promised = {int(order): int(count) for order, count in _COUNT.findall(text, 0, headings[0].start())}
    index: dict[str, int] = {}
    orders = []
    for order in range(1, len(headings)):
        start, stop = headings[order - 1].end(), headings[order].start()
        grams = _read_section(text, start, stop, order, index, path)
        if len(grams.words) < promised.get(order, 0):
            raise VoicefitError(f"{path} promises {promised[order]} {order}-grams and holds {len(grams.words)}.")
        orders.append(_with_marks(grams, index) if order == 1 else grams)  # longer ones may use an unlisted mark
    return build_ngram(_vocabulary(index), orders)


def marked_ngram(index: dict[str, int], orders: list[Grams]) -> Ngram:
    orders = [_with_marks(orders[0], index), *orders[1:]]
    return build_ngram(_vocabulary(index), orders)


def _vocabulary(index: dict[str, int]) -> tuple[str, ...]:
    return tuple(UNKNOWN if word.lower() == UNKNOWN else word for word in index)


def _lines(text: str, start: int, stop: int) -> Iterator[str]:
    while start < stop:
        end = text.find("\n", start + _PIECE, stop)
        end = stop if end < 0 else end
        yield from text[start:end].split("\n")
        start = end + 1


def _read_section(text: str, start: int, stop: int, order: int, index: dict[str, int], path: PathLike) -> Grams:
    words, scores = array("i"), array("f")
    number_of = index.__getitem__
    for row, line in enumerate(_lines(text, start, stop)):
        if not (parts := line.split()):
            continue
        try:
            if order == 1:
                index.setdefault(parts[1], len(index))
            log_prob, backoff = float(parts[0]), float(parts[-1]) if len(parts) > order + 1 else 0.0
            if not (order < len(parts) <= order + 2 and log_prob < 1 and backoff < 99):
                raise ValueError
            words.extend(map(number_of, parts[1 : order + 1]))
            scores.extend((log_prob, backoff))
        except (ValueError, LookupError) as error:
            number = text.count("\n", 0, start) + row + 1
            problem = f"{error} is not among the 1-grams" if isinstance(error, KeyError) else f"not a {order}-gram"
            raise VoicefitError(f"{path}, line {number}: {problem}: {line.strip()[:80]}") from error
    natural = np.maximum(np.array(scores), _IMPOSSIBLE) * math.log(10)
    return Grams(np.array(words).reshape(-1, order), natural[::2], natural[1::2])


def _with_marks(unigrams: Grams, index: dict[str, int]) -> Grams:
    """Add whichever of <s>, </s> and <unk> is missing. A word that the model lacks is as likely as its median word."""
    typical = float(np.median(unigrams.log_probs)) if len(index) else 0.0
    present = set(_vocabulary(index))
    marks = {BEGIN: _IMPOSSIBLE, END: 0.0, UNKNOWN: typical}
    missing = {index.setdefault(mark, len(index)): log_prob for mark, log_prob in marks.items() if mark not in present}
    return Grams(
        np.append(unigrams.words, np.array(list(missing), np.int32))[:, None],
        np.append(unigrams.log_probs, list(missing.values())),
        np.append(unigrams.backoffs, np.zeros(len(missing))),
    )
