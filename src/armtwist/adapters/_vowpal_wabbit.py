"""Vowpal Wabbit's exploration algorithms."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base.arrays import Floats, Ints
from .._base.errors import BadInput, import_extra
from .._rules import History
from ._shared import Make, Picks, rows
from ._vowpal_wabbit_arguments import cost_function, feature_warnings, loads_model, split

# Past this, float32 no longer tells one whole number from the next.
_LARGEST_COST = 2**24
#: Under these, learning does not use the count of finished examples, so one example can be learned many times.
_ALLOW_REUSE = {
    *("--cb_adf", "--cb_explore", "--cb_explore_adf", "--cb_type", "--csoaa_ldf", "--csoaa_rank", "--no_predict"),
    *("--no_stdin", "--quiet", "--random_seed", "--learning_rate", "--epsilon", "--softmax", "--lambda"),
    *("--squarecb", "--gamma_scale", "--gamma_exponent", "--regcb", "--regcbopt", "--cb_min_cost", "--cb_max_cost"),
}


def vowpal_wabbit(arguments: str = "", *, cost: Callable[[float], float] | None = None) -> Make:
    """A learner from Vowpal Wabbit's command-line arguments.

        make = adapters.vowpal_wabbit("--epsilon 0.05", cost=lambda reward: 1 - reward)

    It learns with the probability in force at each pick, so it has no warm start and takes no guard that picks for it.
    With features it takes no fakes. Its gradient steps have no sum, so its time grows with the rounds even in batches.

    To start from today's model, load it with `-i model.vw`, and give the `cost` that it was trained with. It must have
    been trained on the adapter's lines: `| constant`, or with `--cb_explore_adf` one line for each arm, `|arm a0`,
    `|arm a1` and so on. With features the lines are `|U x0:0.5 x1:2`, or `shared |U x0:0.5 x1:2` followed by `|A a0`,
    `|A a1` and so on.

    Args:
        arguments: The adapter adds `--random_seed`, and `--cb_explore` with the number of arms unless they, or
            the model that they load, hold `--cb_explore_adf`. A round's features are in namespace U and the arm is
            in A, so `-q UA` joins them.
        cost: From a reward to the cost that Vowpal Wabbit learns. By default it is minus the reward. For arguments
            that assume a range of costs, such as `--regcb`, that is mapped onto the range.
    """
    import_extra("vowpalwabbit")
    words = split(arguments)
    if cost is not None and not callable(cost):
        raise BadInput(
            f"adapters.vowpal_wabbit needs a function as cost, such as lambda reward: 1 - reward, not {cost!r}."
        )

    def make(
        n_arms: int,
        seed: int,
        bounds: tuple[float, float] | None = None,
        features: tuple[str, ...] = (),
        shared: bool = False,
    ) -> Any:
        return _Workspace(words, cost, n_arms, int(seed), bounds, len(features), shared)

    return make


class _Workspace:
    weighs_by_probability = True

    def __init__(
        self,
        words: list[str],
        cost: Callable[[float], float] | None,
        n_arms: int,
        seed: int,
        bounds: tuple[float, float] | None,
        n_features: int,
        shared: bool,
    ) -> None:
        stated = set(_opened(words).get_arguments().split() if loads_model(words) else words)
        # A model that takes a single line reports the options of one for each arm too, since it is converted to that.
        self._line_per_arm = bool(stated & {"--cb_adf", "--cb_explore_adf"}) and not stated & {"--cb", "--cb_explore"}
        reduction = ["--cb_explore_adf"] if self._line_per_arm else ["--cb_explore", str(n_arms)]
        seeding = [] if "--random_seed" in stated else ["--random_seed", str(seed)]  # A model may hold its own.
        self._workspace = _opened(words, *seeding, *([] if reduction[0] in words else reduction))
        in_force = self._workspace.get_arguments().split()
        self.warnings = feature_warnings(in_force, n_features > 0, self._line_per_arm and not shared)
        self._reuses = all(word in _ALLOW_REUSE for word in in_force if word.startswith("--"))
        self._cost = cost_function(in_force, cost, bounds)
        self._arms = range(n_arms)
        self._plain_lines = [f"|arm a{arm}" for arm in self._arms] if self._line_per_arm else ["| constant"]
        self._random = random.Random(seed)
        self._picks = Picks()
        if loads_model(words) and "--ignore_linear" not in in_force:
            context = np.ones((n_arms, n_features) if shared else n_features) if n_features else None
            self._check_model_knows(self._lines(context))

    def select(self, t: int, context: Floats | None = None) -> int:
        chances = self._workspace.predict(self._example(self._lines(context)))
        [arm] = self._random.choices(self._arms, chances)
        self._picks.add(arm, chances[arm])
        return arm

    def update(self, arm: int, reward: float, context: Floats | None = None) -> None:
        self._workspace.learn(self._labelled(arm, reward, self._picks.settle(arm), context))

    def allocation(self, t: int) -> list[float]:
        chances = self._workspace.predict(self._example(self._plain_lines))
        # With --elim, a chance can come out a little under 0.
        return [max(chance, 0.0) for chance in chances] if min(chances) < 0 else chances

    def update_many(self, arms: Ints, rewards: Floats, probabilities: Floats) -> None:
        """Gradient steps depend on their order and have no sum. But parsing is most of a step's time."""
        workspace, records = self._workspace, list(rows(arms, rewards, probabilities))
        texts = {record: self._labelled(*record) for record in dict.fromkeys(records)}
        parsed = {record: workspace.parse(text) for record, text in texts.items()} if self._reuses else {}
        for example in map((parsed or texts).__getitem__, records):
            workspace.learn(example)
        for example in parsed.values():
            workspace.finish_example(example)

    def warm_start(self, history: History) -> None:
        raise BadInput(
            "Vowpal Wabbit cannot be restored from a log's counts, since it learns from each reward in turn and weighs "
            'it by its probability. Drop --warm-start, and give the adapter today\'s model: "-i model.vw".'
        )

    def _check_model_knows(self, lines: list[str]) -> None:
        """A model that was trained on other names has no weights for these, and would play as if it were new."""
        workspace = self._workspace
        # A feature's weights for the arms, and for a reduction's several models, lie around its index.
        near = 8 * (1 if self._line_per_arm else len(self._arms))
        indices = self._indices(lines) - self._indices(["|"])
        if not any(workspace.get_weight(max(index + step, 0)) for index in indices for step in range(-near, near)):
            raise BadInput(
                f"Vowpal Wabbit's model has learned nothing about the adapter's lines, such as {lines[0]!r:.60}. "
                "Train it on lines with those namespaces and names, or leave out -i."
            )

    def _indices(self, lines: list[str]) -> set[int]:
        parsed = self._workspace.parse(self._example(lines))
        examples = parsed if isinstance(parsed, list) else [parsed]
        size = self._workspace.num_weights()
        return {index % size for example in examples for index, _ in example.iter_features()}

    def _lines(self, context: Floats | None) -> list[str]:
        if context is None:
            return self._plain_lines
        if context.ndim == 1 and self._line_per_arm:
            return [f"shared |U {_features(context)}", *(f"|A a{arm}" for arm in self._arms)]
        if context.ndim == 1:
            return [f"|U {_features(context)}"]
        if not self._line_per_arm:
            raise BadInput("Each arm has features of its own here, for which Vowpal Wabbit needs --cb_explore_adf.")
        return [f"|A {_features(own)}" for own in context]

    def _example(self, lines: list[str]) -> list[str] | str:
        return lines if self._line_per_arm else lines[0]

    def _labelled(self, arm: int, reward: float, probability: float, context: Floats | None = None) -> list[str] | str:
        if not abs(cost := self._cost(reward)) <= _LARGEST_COST:
            raise BadInput(
                f"Vowpal Wabbit keeps costs as 32-bit floats, and would misread {cost:g}, from a reward of {reward:g}. "
                f"Keep them within {_LARGEST_COST:,} of 0, with --bounds or larger units."
            )
        lines = list(self._lines(context))
        pulled = arm - len(self._arms) if self._line_per_arm else 0
        lines[pulled] = f"{arm + 1}:{cost:.9g}:{probability:.9g} {lines[pulled]}"  # Actions count from 1.
        return self._example(lines)


def _opened(words: list[str], *added: str) -> Any:
    from vowpalwabbit import Workspace

    try:
        return Workspace(arg_list=[*words, *added, *([] if "--quiet" in words else ["--quiet"])])
    except RuntimeError as error:
        raise BadInput(f"Vowpal Wabbit refused the arguments {' '.join(words)!r}: {error}") from None


def _features(values: Floats) -> str:
    """Named by position, since a column's name may hold characters that mean something to Vowpal Wabbit."""
    return " ".join(f"x{i}:{value:.9g}" for i, value in enumerate(values.tolist()) if value)
