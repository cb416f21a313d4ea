"""Which engines can play a scenario, and which `auto` takes. It depends on the scenario alone."""

from collections.abc import Callable, Iterator

from .._base.errors import BadInput, unknown
from .._base.wording import rounded_down, rounds
from .._scenario.scenario import Scenario
from .batch.questions import rounds_per_batch
from .stride import prospects

#: The most rounds that a job may step, or the same amount of work on another engine.
MAX_WORK = 10**12
#: Up to this horizon `auto` chooses as it did before there was `stride`, so that seeds keep their numbers.
_STRIDE_BEYOND = 10**6
MAX_REWARD_VALUES = 32
MAX_IN_FLIGHT = 10**8


def _nothing(scenario: Scenario) -> Iterator[str]:
    yield from ()


def _against_step(scenario: Scenario) -> Iterator[str]:
    if scenario.is_plain_python:
        yield "a learner or attack from a make function is plain Python"


def _against_shortcut(scenario: Scenario, engine: str) -> Iterator[str]:
    yield from _against_step(scenario)
    if scenario.rewards._contexts:
        yield "the arms' means may change from round to round"
    if scenario.detect:
        yield "the detector must see every round"
    for player in (scenario.learner, scenario.attack, *scenario.guards):
        if engine not in player.shortcuts:
            yield f"{player.name} does not declare that shortcut"


def _against_leap(scenario: Scenario) -> Iterator[str]:
    if scenario.rewards._deviations is None:
        yield "it needs Gaussian rewards"
    if not scenario.updates_every_round:
        yield "it allows no guard, batch or delay"
    yield from _against_shortcut(scenario, "leap")


def _against_stride(scenario: Scenario) -> Iterator[str]:
    yield from _against_shortcut(scenario, "stride")
    yield from prospects.obstacles(scenario)


def _against_batch(scenario: Scenario) -> Iterator[str]:
    yield from _against_shortcut(scenario, "batch")
    if _reward_values(scenario) > MAX_REWARD_VALUES:
        yield f"it needs arms with at most {MAX_REWARD_VALUES} different rewards"
    (low, high), (least, most) = scenario.rewards.range, scenario.attack_range
    if not (max(high, most) - min(low, least)) * scenario.horizon < 1e307:
        yield "it needs finite bounds"
    if scenario.budget is not None and not scenario.rewards.is_binary and (least > low or most < high):
        yield "with a budget, the bounds must hold every true reward"
    if min(scenario.delay, scenario.horizon) // scenario.batch * scenario.n_arms > MAX_IN_FLIGHT:
        yield "the delay spans too many batches"


_OBSTACLES: dict[str, Callable[[Scenario], Iterator[str]]] = {
    "python": _nothing,
    "step": _against_step,
    "leap": _against_leap,
    "stride": _against_stride,
    "batch": _against_batch,
}
ENGINES = ("auto", *_OBSTACLES)


def choose_engine(scenario: Scenario, wanted: str = "auto", trace: bool = False) -> str:
    """The engine that will play. One that is asked for and cannot is an error, as is too long a job."""
    if wanted not in ENGINES:
        raise unknown("engine", str(wanted), ENGINES)

    def obstacle(engine: str) -> str | None:
        no_trace = "it has no single rounds to trace" if trace and engine in ("batch", "stride") else None
        return next(_OBSTACLES[engine](scenario), no_trace)

    if wanted == "auto":
        batches_pay = scenario.batch > 1 and scenario.batch >= _rounds_per_batch(scenario)
        candidates = ("leap", "stride", "batch", "step", "python")
        passed_over = {"stride": scenario.horizon <= _STRIDE_BEYOND, "batch": not batches_pay}
        wanted = next(engine for engine in candidates if not passed_over.get(engine) and not obstacle(engine))
        wanted = "step" if wanted == "stride" and prospects.why_futile(scenario) else wanted
    elif reason := obstacle(wanted):
        raise BadInput(f"The {wanted} engine cannot run this scenario: {reason}. Use --engine auto.")
    _check_size(scenario, wanted)
    return wanted


def _reward_values(scenario: Scenario) -> float:
    outcomes = scenario.rewards._outcomes
    return float("inf") if outcomes is None else max(len(values) for values, _ in outcomes)


def _rounds_per_batch(scenario: Scenario) -> float:
    """How many stepped rounds cost as much as a batch. A fit to timings, which benchmarks/engines.py checks."""
    return (rounds_per_batch(scenario.learner) + 4 * (_reward_values(scenario) - 2)) * (scenario.n_arms / 3) ** 0.25


def work_of_a_round(scenario: Scenario) -> float:
    """Beyond a few arms, a round takes time in proportion to their number."""
    return max(1, scenario.n_arms / 16)


def _could_skip(scenario: Scenario) -> str:
    if not next(_against_leap(scenario), None):
        return "Or use --engine leap."
    obstacle = next(_against_stride(scenario), None) or prospects.why_futile(scenario)
    return f"The stride engine cannot skip rounds here: {obstacle}." if obstacle else "Or use --engine stride."


def _check_size(scenario: Scenario, engine: str) -> None:
    if engine == "leap" or (engine == "stride" and not prospects.why_futile(scenario)):  # Known only once it runs.
        return
    work_per_round = _rounds_per_batch(scenario) / scenario.batch if engine == "batch" else 1
    feasible = MAX_WORK / (scenario.trials * work_per_round * work_of_a_round(scenario))
    if scenario.horizon > feasible:
        arms = f", at {scenario.n_arms:,} arms" if work_of_a_round(scenario) > 1 else ""
        raise BadInput(
            f"{scenario.trials:,} trials of {rounds(scenario.horizon)} rounds on the {engine} engine pass the limit "
            f"of 1e12 stepped rounds{arms}. Use fewer trials, or a horizon of at most {rounded_down(feasible)}. "
            f"{_could_skip(scenario)}"
        )
    if engine != "batch" and scenario.in_flight > MAX_IN_FLIGHT:
        raise BadInput(f"The {engine} engine holds at most 1e8 rewards back. Use a smaller batch or delay.")
