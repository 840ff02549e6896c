"""Aligned boundaries beside the times at which a synthesiser says that it put its phones.

usage: synthetic_boundaries.py SENTENCES WORK [MODEL]

SENTENCES is a corpus, whose transcripts are read out. It needs Debian's flite, festival, festvox-kallpc16k and
festvox-us-slt-hts. Flite gives no word times.
"""

import subprocess
import sys
from itertools import groupby
from pathlib import Path

from measure import VOICEFIT, measure, print_table

import voicefit
from voicefit import Phone, Result, Word

COUNT = 60
FESTIVAL = {"kal": "voice_kal_diphone", "slt": "voice_cmu_us_slt_arctic_hts"}
FLITE = ("rms", "awb")
SCRIPT = """({voice}) (set! u (utt.synth (Utterance Text "{text}"))) (utt.save.wave u "{path}" 'riff)
(mapcar (lambda (s) (format t "%s:%f:%s:%s " (item.name s) (item.feat s "end")
  (item.feat s "R:SylStructure.parent.parent.id") (item.feat s "R:SylStructure.parent.parent.name")))
  (utt.relation.items u 'Segment))"""
ARPABET = {"ax": "ah", "axr": "er"}


def synthesise(voice: str, text: str, path: Path) -> Result:
    flite = ["flite", "-voice", voice, "-psdur", "-t", text, "-o", path]
    script = SCRIPT.format(voice=FESTIVAL.get(voice), text=text, path=path)
    command = flite if voice in FLITE else ["festival", "--pipe"]
    printed = subprocess.run(command, input=script, capture_output=True, text=True, check=True).stdout
    rows = [f"{each}::".split(":")[:4] for each in printed.split()]
    starts = [0.0, *(float(row[1]) for row in rows)]
    phones = [(Phone(ARPABET.get(r[0], r[0]), at, float(r[1])), r[2:]) for r, at in zip(rows, starts, strict=False)]
    words = []
    for (_, name), group in groupby((each for each in phones if each[0].label != "pau"), lambda each: each[1]):
        own = tuple(phone for phone, _ in group)
        words.append(Word(name, own[0].start, own[-1].end, phones=own))
    return Result(tuple(words), starts[-1])


def main(sentences: Path, work: Path, *model: Path) -> None:
    utterances, rows = voicefit.read_corpus(sentences), []
    texts = [u.text().lower() for u in utterances[:: len(utterances) // COUNT][:COUNT]]
    for voice in (*FESTIVAL, *FLITE):
        (audio := work / "audio" / voice).mkdir(parents=True, exist_ok=True)
        for i, text in enumerate(texts):
            if not (truth := work / "truth" / voice / f"{i}.TextGrid").exists():
                (audio / f"{i}.txt").write_text(text, "utf-8")
                voicefit.write_textgrid(truth, synthesise(voice, text, audio / f"{i}.wav"))
    for name, options in (("plain", []), ("adapted", ["--adapt"])):
        measure(*VOICEFIT, "align", work / "audio", "-o", work / name, *options, *(f"--model={path}" for path in model))
        for voice in (*FESTIVAL, *FLITE, ""):
            groups = voicefit.score_boundaries(work / "truth" / voice, work / name / voice)
            cells = [f"{g.median_ms:.0f}, {g.within_20_ms:.0f}%" if g.boundaries else "" for g in groups.values()]
            rows.append([voice or "all", *options, *[""] * (not options), *cells, f"{groups['phones'].offset_ms:+.1f}"])
    print_table(["voice", "", "words", "phones", "vowels", "phones' offset, ms"], rows)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
