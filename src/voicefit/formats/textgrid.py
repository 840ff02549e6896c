"""Praat TextGrids."""

from pathlib import Path

from praatio.textgrid import IntervalTier, Textgrid, openTextgrid
from praatio.utilities.errors import PraatioException

from voicefit.base.errors import VoicefitError
from voicefit.base.files import PathLike, replacing
from voicefit.search.results import Result


def require_replaceable(path: Path) -> None:
    """A TextGrid with other tiers than ours is somebody's own annotation."""
    try:
        ours = not path.exists() or openTextgrid(str(path), False, "silence").tierNames == ("words", "phones")
    except (PraatioException, OSError, ValueError, LookupError, AttributeError):
        ours = False
    if not ours:
        raise VoicefitError(f"{path} exists and is not an alignment, so it was left alone.\nWrite to another folder.")


def write_textgrid(path: PathLike, result: Result) -> None:
    """Write the tiers `words` and `phones`, with pauses as empty intervals."""
    tiers = {
        "words": [(word.start, word.end, word.text) for word in result.words],
        "phones": [(phone.start, phone.end, phone.label) for word in result.words for phone in word.phones],
    }
    grid = Textgrid(0, result.duration)
    for name, intervals in tiers.items():
        grid.addTier(IntervalTier(name, intervals, 0, result.duration))
    with replacing(path) as partial:
        grid.save(str(partial), format="long_textgrid", includeBlankSpaces=True)
