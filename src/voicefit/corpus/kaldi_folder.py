"""Kaldi data folders, and their `KEY value` tables."""

from pathlib import Path

from voicefit.base.errors import VoicefitError
from voicefit.base.files import PathLike, file_name, read_text
from voicefit.corpus.utterance import Utterance


def read_table(path: PathLike) -> dict[str, str]:
    table: dict[str, str] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if parts := line.split(maxsplit=1):
            if parts[0] in table:
                raise VoicefitError(f"{path}, line {number}: '{parts[0]}' is listed twice.\nGive each one line.")
            table[parts[0]] = "".join(parts[1:]).strip()
    return table


def read_kaldi_folder(folder: Path) -> list[Utterance]:
    """As in Kaldi, relative paths start at the working folder, and with no `utt2spk` each utterance is a speaker."""
    if (folder / "segments").exists():
        raise VoicefitError(f"{folder} has a `segments` file, which is not supported.\nCut the recordings first.")
    tables = [folder / name for name in ("wav.scp", "text", "utt2spk", "spk2utt")]
    recordings, texts, speakers = (read_table(path) if path.exists() else {} for path in tables[:3])
    utterances = []
    for name, audio in recordings.items():
        fault = ""
        if audio.endswith("|"):
            fault = f"{folder / 'wav.scp'} gives a command for {name}, and commands are not run.\nList an audio file."
        elif speakers and not speakers.get(name):
            fault = f"{folder / 'utt2spk'} gives no speaker for {name}."
        speaker, files = speakers.get(name) or name, (Path(audio), *tables)
        utterances.append(Utterance(name, speaker, files[0], texts.get(name), file_name(name), fault, files))
    return utterances
