"""The errors that a user can cause, and so can mend."""


class VoicefitError(Exception):
    """Input that cannot be used. The message says what was given and what to do."""


class UsageError(VoicefitError):
    """A wrong call: an unknown method, or a setting out of range."""


class UnusableSpeech(VoicefitError):
    """Audio that could be read, but is silent, too short, or cannot be its transcript."""


def require(holds: object, problem: str) -> None:
    """Guard an invariant that compiled kernels rely on, as they check no bounds themselves."""
    if not holds:
        raise ValueError(problem)


def stop_at(error: VoicefitError) -> None:
    """The default way to handle a file that cannot be read."""
    raise error
