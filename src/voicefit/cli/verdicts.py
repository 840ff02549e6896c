"""Saving a profile, and saying whether it helped."""

from pathlib import Path

import voicefit

_MOST_NAMED = 20  # recordings left out; `info` lists them all


def save_and_report(profile: voicefit.Profile, folder: Path) -> None:
    from voicefit.model.loading import profile_path

    profile.save(path := profile_path(folder, profile.speaker))
    facts = f"{profile.speech_seconds:.1f} s of speech, {profile.method}, {path.stat().st_size / 1000:.0f} kB"
    left_out = f"; left out: {', '.join(profile.left_out[:_MOST_NAMED])}" if profile.left_out else ""
    left_out += f" and {more} more" if (more := len(profile.left_out) - _MOST_NAMED) > 0 else ""
    print(f"{profile.speaker}: {_verdict(profile)} ({facts}){left_out}", flush=True)
    for said, heard in profile.check.confusions if profile.check else ():
        print(f"  '{said}' was " + (f"confused with '{heard}'" if heard else "not matched"), flush=True)


def _verdict(profile: voicefit.Profile) -> str:
    empty = "" if profile.changes else "; empty profile, which changes nothing"
    if not (check := profile.check):
        return ("not checked" if profile.speech_seconds else "no usable speech") + empty
    scores = f"likelihood {check.gain:+.1f} a frame on {check.words} unseen {check.unit}"
    verdict = "helped" if check.helped else "did not help"
    if check.errors_before is not None and check.errors_after is not None:
        scores += f", {check.errors_before} errors before and {check.errors_after} after"
        saved = check.errors_before - check.errors_after
        disputed = saved < 0 if check.helped else saved > 0
        verdict = f"probably {verdict}" if disputed else verdict
    return f"{verdict}, {scores}{empty}"
