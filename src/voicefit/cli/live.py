"""`listen` and `enrol`."""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from cyclopts import Parameter

import voicefit
from voicefit.base.errors import UsageError, VoicefitError
from voicefit.base.files import file_name, require_output_folder
from voicefit.cli.console import log, report
from voicefit.cli.options import BUNDLED, OUTPUT, GrammarFile, LanguageModel, ModelChoice, Threshold
from voicefit.cli.verdicts import save_and_report

if TYPE_CHECKING:
    from voicefit.base.arrays import Ints

Rate = Annotated[int, Parameter(help="The audio's samples a second.")]
Pause = Annotated[float, Parameter(help="The seconds of quiet that end an utterance. Raise it for a slow speaker.")]
Microphone = Annotated[bool, Parameter(help="Use the microphone, even if standard input is not a terminal.")]


def listen(
    *,
    profile: Path | None = None,
    grammar: GrammarFile = None,
    threshold: Threshold = None,
    lm: LanguageModel = None,
    pause: Pause = 1.0,
    rate: Rate = 16000,
    partial: bool = False,
    microphone: Microphone = False,
    choice: ModelChoice = BUNDLED,
) -> None:
    """Print a JSON line for each utterance, in raw 16-bit mono audio on standard input or from the microphone.

    Parameters
    ----------
    profile
        The speaker's profile.
    partial
        Also print the words so far, whenever they change.
    """
    recognizer = voicefit.Recognizer(choice.load(lm, grammar), threshold=threshold)
    stream, shown = recognizer.stream(voicefit.load_profile(profile) if profile else None, rate=rate, pause=pause), ""
    log.info("listening")
    with suppress(KeyboardInterrupt):
        for piece in _audio(microphone, rate):
            _print_results(stream.feed(piece))
            if partial and shown != (shown := stream.partial.text) != "":
                print(json.dumps({"partial": shown}, ensure_ascii=False), flush=True)
    _print_results(stream.finish())


def _print_results(results: list[voicefit.Result]) -> None:
    from voicefit.formats.transcripts import word_fields

    for result in results:
        words = list(map(word_fields, result.words))
        times = {"start": result.start, "end": round(result.start + result.duration, 3)}
        line = {
            "text": result.text,
            "matched": result.matched,
            "confidence": result.confidence,
            **times,
            "words": words,
        }
        print(json.dumps(line, ensure_ascii=False), flush=True)


def enrol(
    speaker: str,
    /,
    *,
    output: Annotated[Path, OUTPUT],
    grammar: GrammarFile = None,
    prompts: Path | None = None,
    seconds: float = 30,
    pause: Pause = 1.5,
    rate: Rate = 16000,
    microphone: Microphone = False,
    choice: ModelChoice = BUNDLED,
) -> None:
    """Prompt a person, record them, and write their profile. Audio comes in as it does for `listen`.

    Parameters
    ----------
    speaker
        Their name.
    output
        The folder for SPEAKER.profile, and for the recordings in SPEAKER/. Those already there are used too.
    prompts
        Sentences to choose from, one a line. The default is the grammar's phrases, or else bundled English ones.
    seconds
        How much audio to record.
    """
    from voicefit.api.prompting import prompts_for, record, takes_in

    if not (speaker.strip() and seconds > 0):
        raise UsageError("give the speaker's name, and --seconds above 0.")
    require_output_folder(output)
    require_output_folder(folder := output / file_name(speaker))
    model = choice.load(grammar=grammar)
    texts, takes = prompts_for(model, prompts), takes_in(model, _audio(microphone, rate), rate, pause)
    with suppress(KeyboardInterrupt):
        record(model, texts, takes, folder, seconds, lambda prompt: print(f"say: {prompt}", flush=True))
    if not folder.exists():
        raise VoicefitError("the audio ended before any take was kept.")
    save_and_report(voicefit.adapt(model, folder, speaker=speaker, on_error=report), output)


def _audio(use_microphone: bool, rate: int) -> Iterator[Ints]:
    from voicefit.corpus.live_sources import microphone, piped

    return (
        microphone(rate)
        if use_microphone or sys.stdin.isatty()
        else piped(cast(io.BufferedIOBase, sys.stdin.buffer), rate)
    )
