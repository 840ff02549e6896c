"""Kaldi's side of the comparisons: running its recipe through the given script, and reading what that measured."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from measure import measure

ACTIONS = "train", "test tri2", "test tri3 basis 10", "test tri3 basis+map 10"
ALIGNING = """
cd "$1"
compute-mfcc-feats --use-energy=false "scp:$2/wav.scp" ark:aligning.raw
compute-cmvn-stats ark:aligning.raw ark:- | apply-cmvn ark:- ark:aligning.raw ark:- |
    splice-feats --left-context=3 --right-context=3 ark:- ark:- | transform-feats tri2/lda ark:- ark:aligning.feats
compile-train-graphs --read-disambig-syms=lang/disambig.int tri2/tree tri2/mdl lang/L.fst ark:eval/text ark:- |
    gmm-align-compiled --transition-scale=1.0 --acoustic-scale=0.1 --self-loop-scale=0.1 --beam=10 --retry-beam=40 \
    tri2/mdl ark:- ark:aligning.feats ark:aligning.ali
"""
ENROLLING = """
import importlib, os, sys
from pathlib import Path
script, work, corpus, methods = sys.argv[1:]
sys.path.insert(0, os.path.dirname(script))
kaldi = importlib.import_module(Path(script).stem)
kaldi.CORPUS, kaldi.SPEAKER_MEAN = Path(corpus), False
os.chdir(work)
os.makedirs("enrolling", exist_ok=True)
kaldi.features("enrol_10")
kaldi.enrol("tri3", methods.split("+"), "enrol_10", "enrolling")
print(os.times().children_user + os.times().children_system)
"""
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def run_recipe(script: Path, corpus: Path, work: Path) -> None:
    """Once for each `work`."""
    if not (finished := work.with_suffix(".done")).exists():
        shutil.rmtree(work, ignore_errors=True)  # or its times would be counted twice
        for action in ACTIONS:
            measure(sys.executable, script, corpus, work, *action.split())
        finished.touch()


def recipe_seconds(work: Path, *steps: str) -> float:
    """The CPU seconds of these steps. A step's name may go on after a space."""
    rows = (line.split("\t") for line in (work / "results.tsv").read_text().splitlines())
    wanted = tuple(f"{step} " for step in steps)
    return sum(float(value) for name, kind, value in rows if kind == "cpu_s" and f"{name} ".startswith(wanted))


def aligning_seconds(work: Path, corpus: Path) -> float:
    command = "bash", "-eo", "pipefail", "-c", ALIGNING, "-", work, corpus / "eval"
    return measure(*command, **ONE_THREAD).cpu


def enrolling_seconds(script: Path, work: Path, corpus: Path, methods: str) -> float:
    """Those of Kaldi's programs alone, from the audio of enrol_10."""
    command = sys.executable, "-c", ENROLLING, script, work, corpus, methods
    return float(subprocess.check_output(command, env=os.environ | ONE_THREAD))
