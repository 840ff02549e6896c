"""A chart of errors against seconds of enrolment, as SVG."""

import math
from collections.abc import Sequence
from html import escape

from voicefit.evaluation.report import Cell

# Okabe and Ito's colours, which stay apart under colour blindness. Dashes tell further lines apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("none", "7 4", "2 3", "9 3 2 3")
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 620, 14, 340
_LEGEND_LINE, _LETTER = 20, 7.5


def errors_chart(base: float, every: Sequence[Cell], unit: str = "words") -> str:
    """`base` is the rate with no profile. Whiskers are paired intervals against it, so one that clears it is real."""
    methods = list(dict.fromkeys(cell.method for cell in every))
    lengths = sorted({cell.seconds for cell in every})
    reach = [base, *(base + end for cell in every for end in cell.interval)]
    ticks = _ticks(max(0, min(reach)), max(reach))

    def x(seconds: float) -> float:
        span = math.log(lengths[-1] / lengths[0])
        return _LEFT + 40 + (_RIGHT - _LEFT - 80) * (math.log(seconds / lengths[0]) / span if span else 0.5)

    def y(rate: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * (max(rate, 0) - ticks[0]) / (ticks[-1] - ticks[0])

    parts = []
    for tick in ticks:
        parts += [_line(_LEFT, y(tick), _RIGHT, y(tick), "#e4e4e4"), _text(_LEFT - 8, y(tick) + 4, f"{tick:g}", "end")]
    parts += [_text(x(seconds), _BOTTOM + 20, f"{seconds:g}", "middle") for seconds in lengths]
    parts.append(_text((_LEFT + _RIGHT) / 2, _BOTTOM + 42, "seconds of enrolment", "middle"))
    parts.append(
        f'<g transform="rotate(-90)">{_text(-(_TOP + _BOTTOM) / 2, 16, f"{unit[:-1]} errors, %", "middle")}</g>'
    )
    parts += [_line(_LEFT, y(base), _RIGHT, y(base), "#888", 2), _legend(0, "no profile", "#888", "none")]
    for number, method in enumerate(methods):
        colour, dashes = _COLOURS[number % len(_COLOURS)], _DASHES[number // len(_COLOURS) % len(_DASHES)]
        nudge = (number - (len(methods) - 1) / 2) * min(5, 60 / len(methods))  # so that whiskers do not hide each other
        cells = sorted((cell for cell in every if cell.method == method), key=lambda cell: cell.seconds)
        points = " ".join(f"{x(cell.seconds) + nudge:.1f},{y(cell.wer):.1f}" for cell in cells)
        parts.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"/>'
        )
        for cell in cells:
            at, tip = x(cell.seconds) + nudge, escape(f"{method}, {cell.seconds:g} s: {cell.wer:.2f}%")
            parts.append(_line(at, y(base + cell.interval[0]), at, y(base + cell.interval[1]), colour))
            parts.append(
                f'<circle cx="{at:.1f}" cy="{y(cell.wer):.1f}" r="4" fill="{colour}"><title>{tip}</title></circle>'
            )
        parts.append(_legend(number + 1, method, colour, dashes))
    width = _RIGHT + 60 + _LETTER * max(map(len, [*methods, "no profile"]))
    height = max(_BOTTOM + 52, _TOP + _LEGEND_LINE * (len(methods) + 2))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height}" width="{width:.0f}" role="img" '
        'aria-label="Errors against seconds of enrolment" font-family="sans-serif" font-size="13" fill="#222">'
        f'<rect width="100%" height="100%" fill="#fff"/>{"".join(parts)}</svg>'
    )


def _ticks(low: float, high: float) -> list[float]:
    """Round values that enclose the range."""
    rough = max(high - low, 1) / 8
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [round(i * step, 6) for i in range(math.floor(low / step), math.floor(high / step) + 2)]


def _line(x1: float, y1: float, x2: float, y2: float, colour: str, width: int = 1, dashes: str = "none") -> str:
    ends = f'x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}"'
    return f'<line {ends} stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}"/>'


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _legend(row: int, label: str, colour: str, dashes: str) -> str:
    y = _TOP + 8 + _LEGEND_LINE * row
    return _line(_RIGHT + 16, y, _RIGHT + 42, y, colour, 2, dashes) + _text(_RIGHT + 48, y + 4, label)
