"""Filling a dataclass of settings from what a user wrote."""

import math
from collections.abc import Mapping
from dataclasses import fields, replace
from types import NoneType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from voicefit.base.errors import UsageError


def with_settings[Settings](defaults: Settings, given: Mapping[str, object], owner: str) -> Settings:
    """`defaults` with the given fields replaced. Values may be text; numbers must not be negative."""
    hints = get_type_hints(type(defaults))
    names = {field.name.rstrip("_"): field.name for field in fields(defaults)}  # type: ignore[arg-type]
    changes = {}
    for name, value in given.items():
        if name not in names:
            known = f"Its settings are {', '.join(names)}." if names else "It takes none."
            raise UsageError(f"{owner} has no setting '{name}'.\n{known}")
        changes[names[name]] = _parse(str(value).strip(), hints[names[name]], f"{name} in {owner}")
    return replace(defaults, **changes)  # type: ignore[type-var]


def _parse(text: str, hint: Any, what: str) -> object:
    if hint is str:
        return text
    text = text.lower()
    if NoneType in get_args(hint):
        hint = get_args(hint)[0]
    if hint is bool or get_origin(hint) is Literal:
        choices = {str(choice).lower(): choice for choice in get_args(hint) or (True, False)}
        if text not in choices:
            raise UsageError(f"{what} is '{text}'; it must be one of {', '.join(choices)}.")
        return choices[text]
    try:
        number = hint(text)
    except ValueError:
        number = math.nan
    if not 0 <= number < 1e15:
        raise UsageError(f"{what} is '{text}'; it must be a {'whole ' * (hint is int)}number, 0 or more.")
    return number
