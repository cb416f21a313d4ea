"""Vowpal Wabbit's exploration algorithms, with no context."""

import random
import shlex

from .._base.errors import BadInput, import_extra
from ._shared import Learner, Make, Picks

# Past this, float32 no longer tells one whole number from the next.
_LARGEST_REWARD = 2**24
_SET_HERE = ("--cb", "--cb_adf", "--cb_explore", "--random_seed")


def vowpal_wabbit(arguments: str = "") -> Make:
    """A learner from Vowpal Wabbit's command-line arguments.

        make = adapters.vowpal_wabbit("--epsilon 0.05")

    The adapter adds `--random_seed`, and `--cb_explore` with the number of arms unless the arguments
    hold `--cb_explore_adf`.
    """
    import_extra("vowpalwabbit")
    if not isinstance(arguments, str):
        raise BadInput('adapters.vowpal_wabbit needs its arguments as text, such as "--epsilon 0.05".')
    words = shlex.split(arguments)
    if clashing := [word for word in words if word.partition("=")[0] in _SET_HERE]:
        raise BadInput(f"adapters.vowpal_wabbit sets the arms and the seed itself: leave out {clashing[0]}.")

    def make(n_arms: int, seed: int) -> Learner:
        return _Workspace(words, n_arms, int(seed))

    return make


class _Workspace:
    weighs_by_probability = True

    def __init__(self, words: list[str], n_arms: int, seed: int) -> None:
        from vowpalwabbit import Workspace

        self._line_per_arm = "--cb_explore_adf" in words
        added = ["--random_seed", str(seed)]
        added += [] if self._line_per_arm else ["--cb_explore", str(n_arms)]
        added += [] if "--quiet" in words else ["--quiet"]
        try:
            self._workspace = Workspace(arg_list=[*words, *added])
        except RuntimeError as error:
            raise BadInput(f"Vowpal Wabbit refused the arguments {shlex.join(words)!r}: {error}") from None
        self._arms = range(n_arms)
        self._example = [f"|arm a{arm}" for arm in self._arms] if self._line_per_arm else "| constant"
        self._random = random.Random(seed)
        self._picks = Picks()

    def select(self, t: int) -> int:
        chances = self._workspace.predict(self._example)
        [arm] = self._random.choices(self._arms, chances)
        self._picks.add(arm, chances[arm])
        return arm

    def update(self, arm: int, reward: float) -> None:
        if not abs(reward) <= _LARGEST_REWARD:
            raise BadInput(
                f"Vowpal Wabbit keeps rewards as 32-bit floats, and would misread {reward:g}. "
                f"Keep them within {_LARGEST_REWARD:,} of 0, with --bounds or larger units."
            )
        # It takes costs, and counts actions from 1.
        label = f"{arm + 1}:{-reward:.9g}:{self._picks.settle(arm):.9g}"
        if self._line_per_arm:
            lines = list(self._example)
            lines[arm] = f"{label} {lines[arm]}"
            self._workspace.learn(lines)
        else:
            self._workspace.learn(f"{label} {self._example}")
