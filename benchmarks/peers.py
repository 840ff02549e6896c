"""Running Kaldi, PocketSphinx and SphinxTrain on what voicefit imports and exports. The tests use these too."""

import os
import shutil
import subprocess
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

import voicefit
from voicefit.base.files import write_lines
from voicefit.corpus.kaldi_folder import read_table
from voicefit.corpus.reading import by_speaker
from voicefit.formats.kaldi.tokens import BINARY_MARK, Tokens
from voicefit.formats.sphinx.arrays import encode_array, parse_packed_weights
from voicefit.formats.sphinx.mdef import parse_mdef
from voicefit.language.lexicon import read_lexicon
from voicefit.model.changes import Adapted
from voicefit.model.scoring import scorer_for

SPHINX_FEATURES = ("-feat", "1s_c_d_dd", "-svspec", "0-12/13-25/26-38", "-cmn", "current", "-agc", "none")


def shell(command: str, folder: Path) -> str:
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", command], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command}\n{done.stderr[-2000:]}")
    return done.stdout


def kaldi_matrices(command: str, folder: Path) -> list[np.ndarray]:
    """From a command that writes a binary archive."""
    shell(f"{command} > matrices.ark", folder)
    tokens, found = Tokens((folder / "matrices.ark").read_bytes()), []
    tokens.binary = True
    while tokens.at < len(tokens.data):
        tokens.until(BINARY_MARK)
        found.append(tokens.matrix().astype(np.float32))
    return found


def kaldi_features(stage: str) -> str:
    """In the work folder of the peers' kaldi.py: a command that writes the eval features."""
    if stage in ("mono", "tri1"):
        return "add-deltas ark:eval/mfcc ark:-"
    return (
        f"splice-feats --left-context=3 --right-context=3 ark:eval/mfcc ark:- | transform-feats {stage}/lda ark:- ark:-"
    )


def likelihood_gap(adapted: Adapted, work: Path, stage: str, mdl: Path | str) -> tuple[float, float]:
    """The most by which log-likelihoods differ from Kaldi's on three utterances: those over -200, and all."""
    features = f"({kaldi_features(stage)} || true) | subset-feats --n=3 ark:- ark:-"
    theirs = kaldi_matrices(f"{features} | gmm-compute-likes {mdl} ark:- ark:-", work)
    scorer, states = scorer_for(replace(adapted, transform=None)), adapted.model.origin.states
    ours = (scorer.prepare(x).block(0, len(x)) for x in kaldi_matrices(features, work))
    right = np.concatenate(theirs)[:, states]
    gaps = np.abs(np.concatenate(list(ours)) - right)
    return float(gaps[right > -200].max()), float(gaps.max())


def kaldi_hears(corpus: Path, work: Path, transforms: Path, weight: float) -> dict[str, str]:
    """With tri3 and its graph, at the beam of kaldi.py."""
    lines = shell(
        f"{kaldi_features('tri3')} | transform-feats --utt2spk=ark:{corpus}/eval/utt2spk ark:{transforms} ark:- ark:-"
        f" | gmm-decode-faster --beam=13 --max-active=7000 --acoustic-scale={1 / weight} tri3/mdl tri3/graph/HCLG.fst"
        " ark:- ark,t:-",
        work,
    )
    words = list(read_table(work / "lang/words.txt"))
    return {name: " ".join(words[int(i)] for i in ids) for name, *ids in map(str.split, lines.splitlines())}


def sphinx_folder() -> Path:
    from pocketsphinx import get_model_path

    return Path(get_model_path("en-us/en-us"))


def sphinx_dictionary(lexicon: Path, path: Path) -> Path:
    seen, lines = Counter(), []
    for word, phones in read_lexicon(lexicon).entries():
        seen[word] += 1
        lines.append(f"{word}{f'({seen[word]})' * (seen[word] > 1)} {phones}")
    write_lines(path, lines)
    return path


def sphinx_hears(corpus: Path, work: Path, adapted: Path | None = None) -> dict:
    """The words, and the CPU seconds of decoding alone. `adapted` holds SPEAKER.mllr files or SPEAKER folders."""
    from pocketsphinx import Decoder

    heard, seconds, words = {}, 0.0, sphinx_dictionary(corpus / "lexicon.txt", work / f"{corpus.name}.dict")
    for speaker, tests in by_speaker(voicefit.read_corpus(corpus / "eval")).items():
        places = {"hmm": adapted / speaker, "mllr": adapted / f"{speaker}.mllr"} if adapted else {}
        own = {option: str(path) for option, path in places.items() if path.exists()}
        decoder = Decoder(dict=str(words), lm=str(corpus / "lm.arpa"), loglevel="FATAL", **own)
        for test in tests:
            samples, started = soundfile.read(test.audio, dtype="int16")[0].tobytes(), time.process_time()
            decoder.start_utt()
            decoder.process_raw(samples, full_utt=True)
            decoder.end_utt()
            heard[test.name] = best.hypstr if (best := decoder.hyp()) else ""
            seconds += time.process_time() - started
    return {"heard": heard, "seconds": seconds}


def unpacked_sphinx(folder: Path) -> Path:
    """PocketSphinx's model with a text definition and plain weights, as SphinxTrain needs them."""
    shutil.copytree(sphinx_folder(), folder, dirs_exist_ok=True)
    mdef = parse_mdef((folder / "mdef").read_bytes())
    weights = parse_packed_weights((folder / "sendump").read_bytes(), 3, mdef.count, 128)
    (folder / "mixture_weights").write_bytes(encode_array(weights.swapaxes(0, 1)))
    (folder / "sendump").unlink()
    names, plain = mdef.names, len(mdef.names)
    sizes = plain, len(mdef.contexts), 4 * len(mdef.senones), mdef.count, 3 * plain, plain
    kinds = "n_base", "n_tri", "n_state_map", "n_tied_state", "n_tied_ci_state", "n_tied_tmat"
    heads = [f"{name} - - - {'filler' if mdef.fillers[i] else 'n/a'} {i}" for i, name in enumerate(names)]
    heads += [f"{names[p]} {names[a]} {names[b]} {'ibes'[at]} n/a {p}" for a, p, b, at in mdef.contexts.tolist()]
    rows = (f"{head} {' '.join(map(str, row))} N" for head, row in zip(heads, mdef.senones.tolist(), strict=True))
    write_lines(folder / "mdef", ["0.3", *map("{} {}".format, sizes, kinds, strict=True), *rows])
    return folder


def sphinxtrain_enrols(corpus: Path, subset: str, out: Path) -> dict:
    """Write SPEAKER.mllr with sphinx_fe, bw and mllr_solve, which must be on PATH. Returns their CPU seconds."""
    model, before = unpacked_sphinx(out / "model"), sum(os.times()[2:4])
    words = sphinx_dictionary(corpus / "lexicon.txt", out / "words.dict")
    for speaker, takes in by_speaker(voicefit.read_corpus(corpus / subset)).items():
        write_lines(out / f"{speaker}-counts" / "names", (take.audio.stem for take in takes))
        write_lines(
            out / f"{speaker}-counts" / "text", (f"<s> {take.text()} </s> ({take.audio.stem})" for take in takes)
        )
        shell(
            f"sphinx_fe -argfile {model}/feat.params -samprate 16000 -remove_silence no -mswav yes -c names"
            f" -di {takes[0].audio.parent} -do . -ei wav -eo mfc\n"
            f"bw -hmmdir {model} -moddeffn {model}/mdef -ts2cbfn .ptm. {' '.join(SPHINX_FEATURES)} -dictfn {words}"
            " -ctlfn names -lsnfn text -cepdir . -accumdir .\n"
            f"mllr_solve -meanfn {model}/means -varfn {model}/variances -outmllrfn ../{speaker}.mllr -accumdir .",
            out / f"{speaker}-counts",
        )
    return {"seconds": sum(os.times()[2:4]) - before}
