"""Seconds and memory for every feature: command and API, cold and warm, on little speech and on much.

usage: uv run --with pocketsphinx benchmarks/latency.py CORPORA WORK [--only PART ...]

`small` gives each feature one file of 5 s or, if it learns, the demo's 52 s. A cold command finds no compiled kernel
and nothing cached. `large` gives it ten changed copies of a part of `books`. `switch` times a change of profile.
"""

import shutil
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from string import Template

import numpy as np
import pocketsphinx
import soundfile
from experiments import arguments
from measure import VOICEFIT, compile_bytecode, measure, print_table
from spoiling import RATE, tenfold_copy

import voicefit
from voicefit.model.bundled import DATA

ENROL, SHORT = DATA / "demo/enrol", DATA / "demo/test/vm-nobox.opus"
TRIES = 3  # of a warm command; the quickest counts
SETUP = """
import functools, soundfile, sys, time, voicefit as v
model, recognizer = functools.cache(v.load_model), functools.cache(lambda name=None: v.Recognizer(model(name)))
def each(corpus, work):
    from concurrent.futures import ThreadPoolExecutor
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(work, v.read_corpus(corpus)))
def listen(path):
    stream = recognizer().stream()
    return [stream.feed(block) for block in soundfile.blocks(path, 8192)], stream.finish()
for _ in range(int(sys.argv[2])):
    started = time.perf_counter()
    exec(sys.argv[1])
    print(time.perf_counter() - started)
"""


@dataclass(frozen=True)
class Feature:
    """`$tests` and `$enrolment` are corpora, `$sound` is one WAV file, and `$w` a folder to write to."""

    name: str
    command: str
    call: str = ""
    large: bool = False
    piped: bool = False


FEATURES = (
    Feature("`--help`", "--help"),
    Feature("`info`", "info", "v.load_model()"),
    Feature("`demo`", "demo"),
    Feature("`transcribe`", "transcribe $tests -o $w/heard.txt", "each('$tests', recognizer().transcribe)", True),
    Feature(
        "the same, `en-neural`",
        "transcribe $tests --model en-neural",
        "each('$tests', recognizer('en-neural').transcribe)",
    ),
    Feature("`score`", "score $tests $w/heard.txt", "v.score('$tests', '$w/heard.txt')", True),
    Feature("`align`", "align $tests -o $w/grids", "each('$tests', lambda u: recognizer().align(u, u.text()))", True),
    Feature("`check`", "check $tests", "v.check('$tests', model())", True),
    Feature("`adapt`", "adapt $enrolment -o $w/profiles", "list(v.adapt_speakers(model(), '$enrolment'))", True),
    Feature(
        "`compare`",
        "compare $enrolment --method auto --seconds 5 -o $w/report.html",
        "v.compare(model(), '$enrolment', methods=['auto'], seconds=[5])",
        True,
    ),
    Feature("`listen`", "listen", "listen('$sound')", True, piped=True),
    Feature("`enrol`", "enrol me --prompts $prompts -o $w/takes", piped=True),
    Feature("`train`", "train $enrolment --lexicon graphemes -o $w/model", "v.train('$enrolment', 'graphemes')"),
    Feature(
        "`import`",
        "import sphinx $sphinx -o $w/sphinx.model",
        "v.import_model('sphinx', '$sphinx').save('$w/sphinx.model')",
    ),
    Feature(
        "`export`",
        "export sphinx $w/sphinx.profile --model $w/sphinx.model -o $w/mllr.mllr",
        "v.export_profile('sphinx', model('$w/sphinx.model'), v.load_profile('$w/sphinx.profile'), '$w/mllr.mllr')",
    ),
)


def by_command(feature: Feature, places: dict[str, object], **environment: str) -> tuple[float, float]:
    shutil.rmtree(given.work / "takes", ignore_errors=True)
    words = [Template(word).substitute(places) for word in feature.command.split()]
    with Path(str(places["sound"])).open("rb") as sound:
        cost = measure(*VOICEFIT, *words, stdin=sound if feature.piped else None, **environment)
    return cost.wall, cost.megabytes


def by_api(feature: Feature, places: dict[str, object], times: int) -> list[float]:
    command = [sys.executable, "-c", SETUP, Template(feature.call).substitute(places), str(times)]
    return list(map(float, subprocess.check_output(command).split())) if feature.call else []


def places_for(tests: Path, enrolment: Path, spoken: Path) -> dict[str, object]:
    clips = [np.pad(each.load(RATE).samples, (RATE // 2, RATE)) for each in voicefit.read_corpus(spoken)]
    soundfile.write(sound := given.work / "sound.wav", np.concatenate(clips), RATE)
    others = {"sphinx": pocketsphinx.get_model_path("en-us"), "prompts": SHORT.with_suffix(".txt")}
    return {"tests": tests, "enrolment": enrolment, "sound": sound, "w": given.work, **others}


def small() -> None:
    places, rows = places_for(SHORT, ENROL, SHORT), []
    foreign = voicefit.import_model("sphinx", str(places["sphinx"]))
    voicefit.adapt(foreign, ENROL, "mllr:classes=1", check=False).save(given.work / "sphinx.profile")
    for feature in FEATURES:
        shutil.rmtree(empty := given.work / "cold", ignore_errors=True)
        cold = by_command(feature, places, NUMBA_CACHE_DIR=str(empty / "kernels"), VOICEFIT_CACHE=str(empty))[0]
        warm, megabytes = min(by_command(feature, places) for _ in range(TRIES))
        calls = [f"{seconds:.3f}" for seconds in by_api(feature, places, 2)] or ["", ""]
        rows.append([feature.name, f"{cold:.1f}", f"{warm:.2f}", f"{megabytes:.0f}", *calls])
    importing = min(measure(sys.executable, "-c", "import voicefit").wall for _ in range(TRIES))
    rows.append(["`import voicefit`", "", f"{importing:.2f}", "", "", ""])
    print_table(["seconds", "command, cold", "warm", "peak MB", "API, first call", "second"], rows)


def large() -> None:
    tests, enrolment = (tenfold_copy(given.corpora / "books" / n, given.work / n) for n in ("eval", "enrol_10"))
    places = places_for(tests, enrolment, enrolment)

    def row(feature: Feature) -> list[str]:
        seconds, megabytes = by_command(feature, places)
        return [feature.name, f"{seconds:.1f}", f"{megabytes:.0f}", f"{by_api(feature, places, 1)[0]:.1f}"]

    print_table(["seconds", "command", "peak MB", "API"], (row(each) for each in FEATURES if each.large))


def switch() -> None:
    """A profile that the recogniser has not seen, less the time of the same call with one that it has."""
    recognizer, extras = voicefit.Recognizer(), []
    profile, text = voicefit.adapt(recognizer.model, ENROL), SHORT.with_suffix(".txt").read_text("utf-8")
    audio = soundfile.read(SHORT, dtype="float32")
    for _ in range(100):
        new, times = replace(profile), [time.perf_counter()]
        for _ in range(2):
            recognizer.align(audio, text, new)
            times.append(time.perf_counter())
        extras.append(-np.diff(times, 2)[0])
    print(f"switching to another `auto` profile: {1000 * np.median(extras):.1f} ms, the median of {len(extras)}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (small, switch, large)}
    given = arguments(__doc__, list(parts), "corpora", "work")
    given.work.mkdir(parents=True, exist_ok=True)
    compile_bytecode()
    for name in given.only:
        parts[name]()
