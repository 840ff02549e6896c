"""A comparison as one self-contained HTML page, with no scripts."""

from collections.abc import Iterable
from html import escape

from voicefit.evaluation.chart import errors_chart
from voicefit.evaluation.report import Report
from voicefit.evaluation.trials import FOLDS

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff;
       max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
svg { max-width: 100%; height: auto }
div { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .6rem; text-align: right; white-space: nowrap; border-bottom: 1px solid #e4e4e4 }
th[colspan] { text-align: center; border-left: 1px solid #e4e4e4 }
tr > :first-child { text-align: left }
"""
_FULL_SHADE = 20  # points of gain or loss


def report_page(report: Report) -> str:
    best, confused = report.best, "".join(map(_row, report.confusion_table()))
    split = f"by {FOLDS}-fold cross-validation within each speaker" if report.cross_validated else "on separate speech"
    header, *rows = report.table()
    return f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>voicefit: adaptation methods compared</title>
<style>{_STYLE}</style>
<h1>Adaptation methods compared</h1>
<p>Speakers: {len(report.speaker_words)}. {report.unit.capitalize()}: {report.words:,}, scored {split}.
Model: {escape(report.model_fingerprint)}.<br>
With no profile, {report.unadapted_wer:.2f}% of {report.unit} are wrong. The best profile is from
<b>{escape(best.method)}</b> at {best.seconds:g} s, with {best.wer:.2f}%.</p>
<h2>Errors against seconds</h2>
{errors_chart(report.unadapted_wer, report.cells, report.unit)}
<p>Whiskers are 95% intervals of the change from no profile, by the paired bootstrap over utterances. Where one crosses
the grey line, the change may be chance.</p>
<h2>Errors, profile size and enrolment time</h2>
<div><table>{_row(header, "th")}{"".join(map(_row, rows))}</table></div>
<p><i>Used</i> is the audio enrolled on, as utterances are not cut. <i>Worse</i> counts speakers with more errors than
with no profile. Size and time are means for one speaker.</p>
<h2>Gain for each speaker</h2>
<p>Points of error rate saved: blue is better, and orange worse.</p>
<div><table>{_speaker_rows(report)}</table></div>
{confused and f"<h2>Commands confused</h2><div><table>{confused}</table></div>"}
</html>
"""


def _row(cells: Iterable[str], tag: str = "td", rest: str = "") -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + rest + "</tr>\n"


def _speaker_rows(report: Report) -> str:
    methods = [cell.method for cell in report.cells]
    spans = "".join(f'<th colspan="{methods.count(name)}">{escape(name)}</th>' for name in dict.fromkeys(methods))
    rows = [
        _row(["", "", ""], "th", spans),
        _row(["speaker", report.unit, "no profile %", *(f"{cell.seconds:g} s" for cell in report.cells)], "th"),
    ]
    gains = [report.gains(cell) for cell in report.cells]
    rates = {name: 100 * report.unadapted_speaker_errors[name] / report.speaker_words[name] for name in gains[0]}
    for speaker in sorted(rates, key=rates.__getitem__, reverse=True):
        shaded = "".join(_shaded(gain[speaker]) for gain in gains)
        rows.append(_row([speaker, str(report.speaker_words[speaker]), f"{rates[speaker]:.1f}"], rest=shaded))
    return "".join(rows)


def _shaded(gain: float) -> str:
    colour, strength = "0 114 178" if gain > 0 else "213 94 0", 0.55 * min(1, abs(gain) / _FULL_SHADE)
    return f'<td style="background: rgb({colour} / {strength:.2f})">{gain:+.1f}</td>'
