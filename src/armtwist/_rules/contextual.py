"""What contextual learners and attacks have in common."""

from typing import Self

from .._base.arrays import Floats
from .._base.errors import BadInput
from .._machine.compiled import Struct
from .._machine.random import Key
from .component import Component, Setting
from .context import Context


def no_features(label: str) -> BadInput:
    return BadInput(
        f"{label} needs features, and these rewards have none. Give a log with --features COL,COL or --label COL, "
        "or use --rewards linear."
    )


class LiveContextual(Struct):
    """What a trial's copy of a contextual rule holds."""

    n_features: int
    #: Whether each arm brings its own features. If not, `features` is the same for every arm.
    shared: bool
    _context: Context


class Contextual(Component, LiveContextual):
    needs_contexts = True

    def features(self, t: int, arm: int) -> Floats:
        """An arm's features in round t. The array is reused once another round is asked for."""
        return self._context.features(t, arm)

    def _check_fit(self, setting: Setting) -> None:
        if setting.contexts is None:
            raise no_features(self.name)
        super()._check_fit(setting)

    def _copy_for(self, setting: Setting, key: Key, stream: int) -> Self:
        assert setting.contexts
        live = super()._copy_for(setting, key, stream)
        live.n_features = len(setting.contexts.names)
        live.shared = setting.contexts.shared
        live._context = setting.contexts.start(key)
        return live
