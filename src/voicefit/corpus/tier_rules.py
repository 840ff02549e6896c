"""From the tiers of a TextGrid or ELAN transcript to utterances: which hold speech, whose, and on what channel."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from voicefit.base.errors import UsageError, VoicefitError
from voicefit.corpus.elan import read_elan
from voicefit.corpus.tiers import CHECK_TIER, Tier, read_textgrid
from voicefit.corpus.utterance import Utterance, as_name, with_overlaps


def read_annotation(path: Path, audio: Path) -> list[Tier]:
    """The user's own tiers, without those of an earlier alignment. Two of one name are told apart by a number."""
    tiers = read_elan(path, audio) if path.suffix.lower() == ".eaf" else read_textgrid(path)
    pairs = Counter(tier.aligned[0] for tier in tiers if tier.aligned)
    if 2 in pairs.values():
        tiers = [
            tier for tier in tiers if tier.name != CHECK_TIER and not (tier.aligned and pairs[tier.aligned[0]] > 1)
        ]
    named: dict[str, Tier] = {}
    for number, tier in enumerate(tiers, 1):
        name = tier.name if tier.name.strip() and as_name(tier.name) not in named else f"{tier.name} {number}".strip()
        named[as_name(name)] = replace(tier, name=name)
    return list(named.values())


@dataclass(frozen=True)
class TierRules:
    """A key is `TIER` or `RECORDING:TIER`, with `*` for any text. Of those that match, the last one holds."""

    speakers: Mapping[str, str]
    channels: Mapping[str, int]
    skipped: list[str]
    used: set[str] = field(default_factory=set)
    seen: dict[str, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for key, channel in self.channels.items():
            if not (isinstance(channel, int) and channel > 0):
                raise UsageError(f"the channel of {key} is {channel!r}.\nGive 1 for the left, and 2 for the right.")

    def utterances(self, recording: Utterance, path: Path) -> list[Utterance]:
        recording = replace(recording, files=(*recording.files, path), annotation=path)
        try:
            tiers = read_annotation(path, recording.audio)
        except VoicefitError as error:
            return [replace(recording, fault=str(error))]
        if not any(tier.entries for tier in tiers):
            return [recording]
        parts = [part for tier in tiers for part in self._parts(recording, tier)]
        return with_overlaps(sorted(parts, key=lambda part: part.start))

    def _parts(self, recording: Utterance, tier: Tier) -> list[Utterance]:
        self.seen[tier.name] = None
        owner, channel, skip = (
            self._key(keys, recording, tier) for keys in (self.speakers, self.channels, self.skipped)
        )
        if skip or tier.of_points or (tier.dependent and not owner):
            return []
        speaker = (self.speakers[owner] if owner else "{recording}-{tier}").replace("{folder}", recording.speaker)
        speaker = speaker.replace("{recording}", recording.name.replace("/", "-")).replace("{tier}", tier.name)
        shared = replace(
            recording,
            speaker=unicodedata.normalize("NFC", speaker),
            part_of=recording.name,
            tier=tier.name,
            channel=self.channels[channel] if channel else None,
        )
        return [
            replace(
                shared, name=as_name(f"{recording.name}-{tier.name}-{i:04}"), transcript=text, span=(max(start, 0), end)
            )
            for i, (start, end, text) in enumerate(tier.entries, 1)
            if any(map(str.isalnum, text))
        ]

    def _key(self, keys: Iterable[str], recording: Utterance, tier: Tier) -> str | None:
        names = [as_name(name) for name in (tier.name, f"{recording.name}:{tier.name}")]
        patterns = {key: re.compile(".*".join(map(re.escape, as_name(key).split("*")))) for key in keys}
        matching = [
            key
            for key, pattern in patterns.items()
            if pattern.fullmatch(names[0]) or (":" in key and pattern.fullmatch(names[1]))
        ]
        self.used.update(matching)
        return matching[-1] if matching else None

    def require_all_used(self) -> None:
        for key in (*self.speakers, *self.channels, *self.skipped):
            if key not in self.used:
                tiers = ", ".join(list(self.seen)[:20]) or "none, as no TextGrid or ELAN transcript was read"
                raise UsageError(f"no tier is called '{key}'.\nThe tiers are {tiers}.")
