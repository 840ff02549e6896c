"""How well confidence tells right words from wrong ones, and swapped transcripts from right ones.

usage: confidence.py [--fit] MODEL CORPUS [MODEL CORPUS ...]

Each CORPUS/eval is heard with no profile, and with profiles from CORPUS/enrol_20. For alignment, a tenth of the words
are replaced at random; a word or phone is right if the true transcript puts the same one at its middle.

--fit prints the weights that suit these corpora. Give it only corpora from hold_out.py, and models trained on those.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from measure import print_table
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import voicefit
from voicefit.language.pronouncing import spell_out
from voicefit.language.text import plain_words, shared_runs
from voicefit.model.changes import Adapted
from voicefit.model.scoring import scorer_for
from voicefit.search.decoder import decode
from voicefit.search.hearing import Hearing
from voicefit.search.placing import place_strictly
from voicefit.search.recognising import word_evidence


def right_words(heard: list[str], text: str) -> np.ndarray:
    right = np.zeros(len(heard), bool)
    for first, _, size in shared_runs(heard, plain_words(text)):
        right[first : first + size] = True
    return right


def replaced(texts: list[str]) -> list[str]:
    rng, pool = np.random.default_rng(0), " ".join(texts).split()
    return [" ".join(pool[rng.integers(len(pool))] if rng.random() < 0.1 else w for w in t.split()) for t in texts]


def swapped(texts: list[str]) -> list[str]:
    """Each takes another speaker's."""
    return texts[len(texts) // 2 :] + texts[: len(texts) // 2]


def aligned(recognizer: voicefit.Recognizer, *call: object) -> voicefit.Result | None:
    try:
        return recognizer.align(*call)
    except voicefit.VoicefitError:
        return None


def judge(recognizer: voicefit.Recognizer, tests: list, profiles: dict) -> list[str]:
    texts, found, flags = [u.text() for u in tests], defaultdict(list), []
    for utterance, text, spoiled, other in zip(tests, texts, replaced(texts), swapped(texts), strict=True):
        profile = profiles.get(utterance.speaker)
        words = recognizer.transcribe(utterance, profile).words
        found["heard"] += zip([w.confidence for w in words], right_words([w.text for w in words], text), strict=True)
        true, bad, wrong = (aligned(recognizer, utterance, each, profile) for each in (text, spoiled, other))
        flags.append([not r or any(d.kind == "mismatch" for d in r.doubts) for r in (true, wrong)])
        flags[-1].append(bool(true) and any(d.kind in ("unspoken", "untranscribed") for d in true.doubts))
        for kind, spans in (("words", lambda r: r.words), ("phones", lambda r: [p for w in r.words for p in w.phones])):
            for item in spans(bad) if true and bad else ():
                there = [label(t) for t in spans(true) if t.start <= (item.start + item.end) / 2 < t.end]
                found[kind] += [(item.confidence, there == [label(item)])] * (item.confidence is not None)
    falsely, caught, marked = 100 * np.mean(flags, axis=0)
    return [*(summary(*np.array(found[k]).T) for k in found), f"{caught:.1f}", f"{falsely:.1f}", f"{marked:.1f}"]


def label(item: voicefit.Word | voicefit.Phone) -> str:
    return item.text if isinstance(item, voicefit.Word) else item.label


def summary(confidences: np.ndarray, right: np.ndarray) -> str:
    """The area under the ROC curve, and the expected calibration error over ten equal bins of confidence."""
    gaps = np.bincount(np.minimum(10 * confidences, 9).astype(int), confidences - right)
    return f"{roc_auc_score(right, confidences):.3f}, {np.abs(gaps).sum() / len(right):.3f}"


def gather(recognizer: voicefit.Recognizer, tests: list, profiles: dict, rows: dict) -> None:
    model, network, texts = recognizer.model, recognizer.prepare(), [u.text() for u in tests]
    scorers = {name: scorer_for(profile.apply(model)) for name, profile in profiles.items()}
    for utterance, *three in zip(tests, texts, replaced(texts), swapped(texts), strict=True):
        scorer = scorers.get(utterance.speaker) or scorer_for(Adapted.unchanged(model))
        hearing = Hearing(model, scorer, model.front_end.listen(utterance.blocks(16000)), scorer.skim)
        decoding = decode(network, hearing.exact(np.arange(hearing.frames), hushed=True))
        if heard := [network.spellings[leaf] for leaf in decoding.words()["leaf"]]:
            rows["heard"].append((word_evidence(network, decoding), right_words(heard, three[0])))
        true, bad, wrong = (place_strictly(hearing, spell_out(model.lexicon, text)) for text in three)
        rows["mismatch"] += [([p.mismatch_evidence()], [p is wrong]) for p in (true, wrong) if p]
        if true and bad:
            said, given = (np.array([*(w.spelling for w in spell_out(model.lexicon, t)), ""]) for t in three[:2])
            stays = bad.stays[bad.spoken]
            same = stays["word"] == stays["word"][:, None]
            middles = (stays["start"][same.argmax(axis=1)] + (same * stays["stop"]).max(axis=1)) // 2
            there = true.stays[
                np.searchsorted(true.stays["stop"], [middles, (stays["start"] + stays["stop"]) // 2], "right")
            ]
            right = said[there[0]["word"]] == given[stays["word"]]
            firsts = np.unique(stays["word"], return_index=True)[1]
            rows["word"].append((bad.word_evidence()[firsts], right[firsts]))
            rows["phone"].append((bad, there[1]["phone"] == stays["phone"]))


def fit(rows: list) -> np.ndarray:
    evidence, truth = map(np.concatenate, zip(*rows, strict=True))
    return LogisticRegression(C=100, fit_intercept=False, max_iter=5000).fit(evidence, truth).coef_[0].round(2)


def main(*arguments: str) -> None:
    paths, table, rows = [Path(each) for each in arguments if each != "--fit"], [], defaultdict(list)
    for path, corpus in zip(paths[::2], paths[1::2], strict=True):
        recognizer = voicefit.Recognizer(voicefit.load_model(path))
        tests = voicefit.read_corpus(corpus / "eval")
        made = {p.speaker: p for p in voicefit.adapt_speakers(recognizer.model, corpus / "enrol_20", check=False)}
        for name, profiles in (("no profile", {}), ("20 s", made)):
            if "--fit" in arguments:
                gather(recognizer, tests, profiles, rows)
            else:
                table.append([f"`{corpus.name}`, {name}", *judge(recognizer, tests, profiles)])
    if table:
        kinds = ["transcribed words", "aligned words", "aligned phones"]
        print_table(["", *kinds, "swapped flagged %", "others flagged %", "others marked %"], table)
        return
    weights = {name: fit(rows[name]) for name in ("heard", "mismatch", "word")}
    weights["phone"] = fit([(p.phone_evidence(p.word_evidence() @ weights["word"]), ok) for p, ok in rows["phone"]])
    for name, values in weights.items():
        print(name, tuple(values.tolist()))


if __name__ == "__main__":
    main(*sys.argv[1:])
