"""References and hypotheses, as corpora, tables and other recognisers' folders hold them."""

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from voicefit.base.errors import VoicefitError
from voicefit.base.files import PathLike, read_text
from voicefit.corpus.kaldi_folder import is_kaldi_folder, read_table
from voicefit.corpus.manifest import MANIFEST_SUFFIXES
from voicefit.corpus.reading import ANNOTATION_SUFFIXES, AUDIO_SUFFIXES, files_under, read_corpus
from voicefit.corpus.tier_rules import TierRules
from voicefit.corpus.utterance import Utterance, as_name

Transcripts = PathLike | Mapping[str, str] | Sequence[Utterance]

_TEXT_SUFFIXES = (".json", ".lab", ".txt")  # of those with one name, the last is taken


@dataclass(frozen=True)
class Line:
    name: str
    text: str
    speaker: str = ""
    recording: str = ""  # if it is part of one


def read_transcripts(source: Transcripts) -> list[Line]:
    if isinstance(source, Mapping):
        return [_named(name, text) for name, text in source.items()]
    if not isinstance(source, str | os.PathLike):
        return [
            Line(u.name, u.text(), u.speaker, u.part_of) for u in source if u.transcript is not None or u.annotation
        ]
    path = Path(source)
    if path.is_dir():
        files = list(files_under(path))
        is_corpus = is_kaldi_folder(path) or any(file.suffix.lower() in AUDIO_SUFFIXES for file in files)
        return (read_transcripts(read_corpus(path)) if is_corpus else []) or _read_folder(path, files)
    if path.suffix.lower() in (*AUDIO_SUFFIXES, *MANIFEST_SUFFIXES) and path.suffix.lower() != ".json":
        return read_transcripts(read_corpus(path))
    if path.suffix.lower() in ANNOTATION_SUFFIXES or path.suffix.lower() == ".json":
        return _read_folder(path.parent, [path])
    speakers = read_table(path.with_name("utt2spk")) if path.with_name("utt2spk").is_file() else {}
    return [_named(name, text, speakers.get(name, "")) for name, text in read_table(path).items()]


def _named(name: str, text: str, speaker: str = "") -> Line:
    return Line(name, text, speaker or (name.partition("/")[0] if "/" in name else ""))


def _read_folder(folder: Path, files: list[Path]) -> list[Line]:
    ranks = {suffix: rank for rank, suffix in enumerate((*ANNOTATION_SUFFIXES, *_TEXT_SUFFIXES))}
    texts = sorted(
        (file for file in files if file.suffix.lower() in ranks), key=lambda file: ranks[file.suffix.lower()]
    )
    lines: list[Line] = []
    for bare, file in sorted({file.with_suffix(""): file for file in texts}.items()):
        # whisper.cpp adds its extension to the audio's.
        bare = bare.with_suffix("") if bare.suffix.lower() in AUDIO_SUFFIXES else bare
        name = as_name(bare.relative_to(folder).as_posix())
        if file.suffix.lower() in ANNOTATION_SUFFIXES:
            lines += read_transcripts(TierRules({}, {}, []).utterances(Utterance(name, name, bare, None, name), file))
        else:
            lines += _read_json(file, name) if file.suffix.lower() == ".json" else [_named(name, read_text(file))]
    return lines


def _read_json(path: Path, name: str) -> list[Line]:
    """Our own, or that of Whisper, WhisperX or whisper.cpp."""
    try:
        content = json.loads(read_text(path))
        if isinstance(content, list):
            return [_named(str(each["utterance"]), "" + each["text"]) for each in content]
        parts = [content] if "text" in content else content["segments" if "segments" in content else "transcription"]
        return [_named(name, " ".join(part["text"] for part in parts))]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise VoicefitError(f"{path} is not the JSON of Whisper or of `voicefit transcribe`.") from error


def matched_up(heard: list[Line], names: set[str]) -> dict[str, str]:
    """The texts under the reference's `names`. One side may lack the other's folders, if that leaves no doubt."""

    def by_stem(some: set[str]) -> dict[str, str]:
        counts = Counter(name.rpartition("/")[2] for name in some)
        return {stem: name for name in some if counts[stem := name.rpartition("/")[2]] == 1}

    given = {line.name for line in heard}
    ours = by_stem(names)
    renamed = {
        name: ours[stem]
        for stem, name in by_stem(given).items()
        if name not in names and stem in ours and stem in (name, ours[stem])
    }
    return {renamed.get(line.name, line.name): line.text for line in heard}


def name_of(source: Transcripts) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the transcripts given"
