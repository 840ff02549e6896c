"""Finding the utterances in whatever a user names as a corpus."""

import logging
import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from voicefit.base.errors import UsageError, VoicefitError
from voicefit.base.files import PathLike, file_name, reason
from voicefit.corpus.kaldi_folder import is_kaldi_folder, read_kaldi_folder, read_table
from voicefit.corpus.manifest import MANIFEST_SUFFIXES, read_manifest
from voicefit.corpus.tier_rules import TierRules
from voicefit.corpus.utterance import Utterance, as_name

log = logging.getLogger(__name__)

CorpusLike = PathLike | Iterable[PathLike | Utterance]

AUDIO_SUFFIXES = frozenset(
    {".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".aifc", ".au", ".snd", ".caf", ".sph", ".nist"}
    | {".w64", ".rf64", ".voc", ".ircam", ".paf", ".pvf", ".avr", ".svx", ".wve", ".sd2", ".sds"}
    | {".m4a", ".aac", ".wma"}
)
TRANSCRIPT_SUFFIXES = (".txt", ".lab")
_NOT_TRANSCRIPTS = ("readme", "license", "licence", "lexicon", "guessed-words")
ANNOTATION_SUFFIXES = (".textgrid", ".eaf")


def read_corpus(
    corpus: CorpusLike,
    *,
    speakers: Mapping[str, str] | None = None,
    channels: Mapping[str, int] | None = None,
    skip_tiers: Iterable[str] = (),
    channel: int | None = None,
) -> list[Utterance]:
    """List the utterances in audio files, folders of them, manifests and Kaldi data folders. No audio is opened.

    The first keywords name the tiers of TextGrid and ELAN transcripts, as `TIER` or `RECORDING:TIER`, with `*` for any
    text. `channel`, from 1, is that of all other speech.
    """
    if channel is not None and channel < 1:
        raise UsageError(f"the channel is {channel}.\nGive 1 for the left, and 2 for the right.")
    rules = TierRules(speakers or {}, channels or {}, [skip_tiers] if isinstance(skip_tiers, str) else [*skip_tiers])
    sources = [corpus] if isinstance(corpus, str | os.PathLike) else list(corpus)
    listing = cache(lambda folder: _by_key(folder.iterdir()))
    found = [
        u
        for each in sources
        for u in ([each] if isinstance(each, Utterance) else _read_source(Path(each), rules, listing))
    ]
    rules.require_all_used()
    if not found:
        raise VoicefitError(f"found no audio in {', '.join(map(str, sources)) or 'an empty list'}.")
    return _named_apart([replace(u, channel=u.channel or channel) for u in found] if channel else found)


def _named_apart(utterances: list[Utterance]) -> list[Utterance]:
    """Speakers who share a name for a file each get their own in front. Any other second use of a name is a fault."""
    if len({utterance.name for utterance in utterances}) == len(utterances):
        return utterances
    owners: dict[str, set[str]] = defaultdict(set)
    for utterance in (utterances := list(dict.fromkeys(utterances))):
        owners[utterance.name].add(utterance.speaker)
    found: dict[str, Utterance] = {}
    for number, u in enumerate(utterances, 1):
        if len(owners[u.name]) > 1:
            u = replace(u, name=as_name(f"{u.speaker}/{u.name}"), place=f"{file_name(u.speaker)}/{u.place}")
        if other := found.get(u.name):
            fault = f"{other.audio} and {u.audio} would both be named '{u.name}'.\nRename one."
            u = replace(u, name=f"{u.name}#{number}", fault=fault)
        found[u.name] = u
    return list(found.values())


def by_speaker(utterances: Iterable[Utterance]) -> dict[str, list[Utterance]]:
    speakers = defaultdict(list)
    for utterance in utterances:
        speakers[utterance.speaker].append(utterance)
    return dict(speakers)


def _read_source(
    path: Path, rules: TierRules, listing: Callable[[Path], dict[tuple[str, str], Path]]
) -> list[Utterance]:
    if is_kaldi_folder(path):
        return read_kaldi_folder(path)
    if path.is_dir():
        files = list(files_under(path))
        beside, audio = _by_key(files), [file for file in files if file.suffix.lower() in AUDIO_SUFFIXES]
        if audio and (lone := transcripts_without_audio(files)):
            log.warning("%d transcripts have no audio of the same name: %s", len(lone), ", ".join(map(str, lone[:3])))
        return [part for file in audio for part in _parts(file, path, beside, rules)]
    if path.suffix.lower() in MANIFEST_SUFFIXES:
        return read_manifest(path)
    if path.exists():
        return _parts(path, path.parent, listing(path.parent), rules)
    if path.suffix.lower() not in AUDIO_SUFFIXES:
        raise VoicefitError(f"{path} does not exist.")
    # One missing recording is only a fault, so that the rest of a batch goes on.
    return [replace(_utterance(path, path.parent, None), fault=f"{path} does not exist.")]


def transcripts_without_audio(files: list[Path]) -> list[Path]:
    heard = {_key(file)[0] for file in files if file.suffix.lower() in AUDIO_SUFFIXES}
    texts = (file for file in files if file.suffix.lower() in (*TRANSCRIPT_SUFFIXES, *ANNOTATION_SUFFIXES))
    return [file for file in texts if _key(file)[0] not in heard and file.stem.lower() not in _NOT_TRANSCRIPTS]


def _key(file: Path) -> tuple[str, str]:
    """Neither the case of an extension nor the form of an accent parts a transcript from its audio."""
    stem, suffix = os.path.splitext(file)  # noqa: PTH122 (far faster)
    return unicodedata.normalize("NFC", stem), suffix.lower()


def _by_key(files: Iterable[Path]) -> dict[tuple[str, str], Path]:
    return {_key(file): file for file in files}


def _parts(audio: Path, root: Path, files: dict[tuple[str, str], Path], rules: TierRules) -> list[Utterance]:
    """Plain text comes first, as a TextGrid beside it is most often its alignment."""
    stem = _key(audio)[0]
    text, annotation = (
        next((files[stem, suffix] for suffix in suffixes if (stem, suffix) in files), None)
        for suffixes in (TRANSCRIPT_SUFFIXES, ANNOTATION_SUFFIXES)
    )
    recording = _utterance(audio, root, text)
    return rules.utterances(recording, annotation) if annotation and not text else [recording]


def files_under(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    if folder.resolve() in above:  # a link back up
        return
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        log.error("cannot read %s: %s.", folder, reason(error))
        return
    for path in paths:
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from files_under(path, above | {folder.resolve()})
        elif not (path.is_fifo() or path.is_char_device()):  # reading one might never end
            yield path


def _utterance(audio: Path, root: Path, transcript: Path | None) -> Utterance:
    relative = audio.relative_to(root)
    place = relative.with_suffix("").as_posix()
    speaker = relative.parts[0] if len(relative.parts) > 1 else Path(os.path.normpath(root.absolute())).name
    name = as_name(place)
    files = (audio, transcript) if transcript else (audio,)
    return Utterance(name, unicodedata.normalize("NFC", speaker) or "speaker", audio, transcript, place, files=files)


def lone_transcripts(source: Path) -> list[str]:
    if not is_kaldi_folder(source):
        files = transcripts_without_audio(list(files_under(source))) if source.is_dir() else []
        return [f"{file} has no audio." for file in files]
    names = {utterance.name for utterance in read_kaldi_folder(source)}
    texts = read_table(source / "text") if (source / "text").exists() else {}
    return [f"{source / 'text'} lists {name}, which has no audio." for name in texts if name not in names]
