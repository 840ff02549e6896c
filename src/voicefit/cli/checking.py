"""`check`."""

import json
from dataclasses import asdict
from itertools import islice

import voicefit
from voicefit.cli.console import log, print_table
from voicefit.cli.options import BUNDLED, EVERY_TIER, AsJson, Corpus, Jobs, LanguageModel, ModelChoice, TierChoice

_MOST_SHOWN = 30  # unknown words, and notes; JSON has them all


def check(
    corpus: Corpus,
    /,
    *,
    lm: LanguageModel = None,
    tiers: TierChoice = EVERY_TIER,
    choice: ModelChoice = BUNDLED,
    as_json: AsJson = False,
    jobs: Jobs = None,
) -> None:
    """Say what is wrong with a corpus, how much speech each speaker has, and which words are unknown."""
    from voicefit.api.checking import model_to_check
    from voicefit.corpus.reading import lone_transcripts

    found = voicefit.check(
        tiers.read(corpus), model_to_check(choice.model, choice.lexicon, choice.extra_lexicon, lm), jobs=jobs
    )
    found.problems += [problem for source in corpus for problem in lone_transcripts(source)]
    if as_json:
        print(json.dumps(asdict(found), indent=1, ensure_ascii=False))
    else:
        _print(found)
    if found.problems:
        log.error("found %d problems", len(found.problems))


def _print(found: voicefit.Survey) -> None:
    rows = [
        (name, str(each.utterances), f"{each.seconds:.1f}", f"{each.speech_seconds:.1f}", str(each.words))
        for name, each in found.speakers.items()
    ]
    print_table([("speaker", "utterances", "audio, s", "speech, s", "words"), *rows])
    if unknown := found.unknown_words:
        commonest = ", ".join(f"{word} ({count})" for word, count in islice(unknown.items(), _MOST_SHOWN))
        print(f"\n{len(unknown)} words are not in the lexicon, said {sum(unknown.values())} times: {commonest}")
    more = [f"and {len(found.notes) - _MOST_SHOWN} more."] * (len(found.notes) > _MOST_SHOWN)
    for kind, lines in (("note", found.notes[:_MOST_SHOWN] + more), ("problem", found.problems)):
        for line in lines:
            print(f"{kind}: {' '.join(line.splitlines())}")
