"""Finding the utterances in whatever a user names as a corpus."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from voicefit.base.errors import VoicefitError
from voicefit.base.files import PathLike
from voicefit.corpus.kaldi_folder import read_kaldi_folder
from voicefit.corpus.tier_rules import TierRules
from voicefit.corpus.utterance import Utterance, as_name

CorpusLike = PathLike | Iterable[PathLike | Utterance]

AUDIO_SUFFIXES = frozenset(
    {".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".aifc", ".au", ".snd", ".caf", ".sph", ".nist"}
    | {".w64", ".rf64", ".voc", ".ircam", ".paf", ".pvf", ".avr", ".svx", ".wve", ".sd2", ".sds"}
    | {".m4a", ".aac", ".wma"}  # unreadable, but better reported than passed over
)
TRANSCRIPT_SUFFIXES = (".txt", ".lab", ".TXT", ".LAB")
ANNOTATION_SUFFIXES = (".TextGrid", ".textgrid", ".Textgrid", ".TEXTGRID", ".eaf", ".EAF")


def read_corpus(
    corpus: CorpusLike,
    *,
    speakers: Mapping[str, str] | None = None,
    channels: Mapping[str, int] | None = None,
    skip_tiers: Iterable[str] = (),
) -> list[Utterance]:
    """List the utterances in audio files, folders of them, and Kaldi data folders. No audio is opened.

    The keywords name the tiers of TextGrid and ELAN transcripts, as `TIER` or `RECORDING:TIER`, with `*` for any text.
    """
    rules = TierRules(speakers or {}, channels or {}, [skip_tiers] if isinstance(skip_tiers, str) else [*skip_tiers])
    sources = [corpus] if isinstance(corpus, str | os.PathLike) else list(corpus)
    found: dict[str, Utterance] = {}
    for source in sources:
        for utterance in [source] if isinstance(source, Utterance) else _read_source(Path(source), rules):
            if other := found.get(utterance.name):
                raise VoicefitError(
                    f"{other.audio} and {utterance.audio} would both be named '{utterance.name}'.\n"
                    "Rename one, or give the folder above both."
                )
            found[utterance.name] = utterance
    rules.require_all_used()
    if not found:
        raise VoicefitError(f"found no audio in {', '.join(map(str, sources)) or 'an empty list'}.")
    return list(found.values())


def by_speaker(utterances: Iterable[Utterance]) -> dict[str, list[Utterance]]:
    speakers = defaultdict(list)
    for utterance in utterances:
        speakers[utterance.speaker].append(utterance)
    return dict(speakers)


def _read_source(path: Path, rules: TierRules) -> list[Utterance]:
    if (path / "wav.scp").is_file():
        return read_kaldi_folder(path)
    if path.is_dir():
        audio = (file for file in files_under(path) if file.suffix.lower() in AUDIO_SUFFIXES)
        return [part for file in audio for part in _parts(_utterance(file, path), rules)]
    if path.exists():
        return _parts(_utterance(path, path.parent), rules)
    if path.suffix.lower() not in AUDIO_SUFFIXES:
        raise VoicefitError(f"{path} does not exist.")
    return [replace(_utterance(path, path.parent), fault=f"{path} does not exist.")]  # the rest of a batch goes on


def _parts(recording: Utterance, rules: TierRules) -> list[Utterance]:
    """Plain text comes first, as a TextGrid beside it is most often its alignment."""
    annotation = None if recording.transcript else _beside(recording.audio, ANNOTATION_SUFFIXES)
    return rules.utterances(recording, annotation) if annotation else [recording]


def _beside(audio: Path, suffixes: tuple[str, ...]) -> Path | None:
    return next(filter(Path.is_file, map(audio.with_suffix, suffixes)), None)


def files_under(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    if folder.resolve() in above:  # a link back up
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from files_under(path, above | {folder.resolve()})
        else:
            yield path


def _utterance(audio: Path, root: Path) -> Utterance:
    relative = audio.relative_to(root)
    place = relative.with_suffix("").as_posix()
    speaker = relative.parts[0] if len(relative.parts) > 1 else Path(os.path.normpath(root.absolute())).name
    transcript = _beside(audio, TRANSCRIPT_SUFFIXES)
    name = as_name(place)
    files = (audio, transcript) if transcript else (audio,)
    return Utterance(name, unicodedata.normalize("NFC", speaker) or "speaker", audio, transcript, place, files=files)
