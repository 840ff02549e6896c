"""Reading tiers from ELAN's `.eaf` files."""

from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

from voicefit.base.errors import VoicefitError
from voicefit.base.files import read_bytes
from voicefit.corpus.audio_files import Span
from voicefit.corpus.tiers import Entry, Tier


def read_elan(path: Path, audio: Path) -> list[Tier]:
    """Times are moved to those of `audio`, if ELAN plays it from an offset."""
    try:
        document = ElementTree.fromstring(read_bytes(path))
        if document.tag != "ANNOTATION_DOCUMENT":
            raise ValueError(f"it starts with {document.tag}")
        spans = _spans(document, _origin(document, audio))
        return [_tier(tier, spans) for tier in document.iter("TIER")]
    except (ElementTree.ParseError, ValueError, LookupError, OverflowError) as error:
        raise VoicefitError(f"{path} is damaged, or not an ELAN file ({error}).\nCheck that ELAN opens it.") from error


def _origin(document: ElementTree.Element, audio: Path) -> int:
    def likeness(media: ElementTree.Element) -> tuple[bool, bool]:
        return media.get("MEDIA_URL", "").endswith(audio.name), media.get("MIME_TYPE", "").startswith("audio")

    linked = list(document.iter("MEDIA_DESCRIPTOR"))
    return int(max(linked, key=likeness).get("TIME_ORIGIN", 0)) if linked else 0


def _spans(document: ElementTree.Element, origin: int) -> dict[str, Span]:
    """Annotations that share out a stretch, with no times between them, each get all of it."""
    slots = {slot.attrib["TIME_SLOT_ID"]: slot.get("TIME_VALUE") for slot in document.iter("TIME_SLOT")}
    times = {name: (int(value) + origin) / 1000 for name, value in slots.items() if value is not None}
    timed = {
        each.attrib["ANNOTATION_ID"]: (each.attrib["TIME_SLOT_REF1"], each.attrib["TIME_SLOT_REF2"])
        for each in document.iter("ALIGNABLE_ANNOTATION")
    }
    starts, ends = dict(times), dict(times)
    for first, last in timed.values():
        starts.setdefault(last, starts[first])
    for first, last in reversed(timed.values()):
        ends.setdefault(first, ends[last])
    spans = {name: (starts[first], ends[last]) for name, (first, last) in timed.items()}
    parents = {each.attrib["ANNOTATION_ID"]: each.attrib["ANNOTATION_REF"] for each in document.iter("REF_ANNOTATION")}
    while ready := [name for name, parent in parents.items() if parent in spans]:
        spans |= {name: spans[parents.pop(name)] for name in ready}
    return spans


def _tier(tier: ElementTree.Element, spans: dict[str, Span]) -> Tier:
    labels = defaultdict(list)
    for annotation in tier.iterfind("ANNOTATION/*"):
        if label := annotation.findtext("ANNOTATION_VALUE", "").strip():
            labels[spans[annotation.attrib["ANNOTATION_ID"]]].append(label)
    entries = sorted(Entry(*span, " ".join(parts)) for span, parts in labels.items())
    return Tier(tier.attrib["TIER_ID"], entries, dependent="PARENT_REF" in tier.attrib)
