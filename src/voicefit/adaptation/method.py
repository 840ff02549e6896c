"""What every adaptation method is: a pure function from a model and statistics to a change."""

from typing import Any, ClassVar, Protocol

from voicefit.model.changes import Adapted, Change


class Method(Protocol):
    """A frozen dataclass, whose fields are its settings."""

    statistics: ClassVar[Any]  # a class with `gather(acoustic, features, posteriors)`, whose instances add
    moves_features: ClassVar[bool]  # if so, its chain changes the adaptively trained Gaussians
    uses_pauses: ClassVar[bool]  # whether its statistics include frames of silence
    passes: ClassVar[int]  # each pass after the first shares out the frames under the last estimate

    @property
    def min_frames(self) -> int:
        """With less speech than this, the method is left out of its chain."""

    def estimate(self, adapted: Adapted, stats: Any) -> Change | None:
        """None if the statistics call for no change."""


class OfParameters:
    """What is usual for a method that moves the model and not the features."""

    moves_features: ClassVar[bool] = False
    uses_pauses: ClassVar[bool] = True
    passes: ClassVar[int] = 1
    min_frames: ClassVar[int] = 1
