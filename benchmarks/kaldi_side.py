"""Kaldi's side of the comparisons: running its recipe through the given script, and reading what that measured."""

import shutil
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
    return measure(*command, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1").cpu
