"""Which engines can play a scenario, and which `auto` takes. It depends on the scenario alone."""

from collections.abc import Callable, Iterator

from .._base.errors import BadInput, unknown
from .._base.wording import rounded_down, rounds
from .._scenario.scenario import Scenario
from .batch.approximations import approximations as batch_approximations
from .batch.approximations import draws_singly
from .cost import seconds_per_trial
from .engine import Approximation
from .inboxes import histogram_entries
from .stride import prospects
from .stride.outcomes import approximations as stride_approximations

#: The most rounds that a job may step, or the same amount of work on another engine.
MAX_WORK = 10**12
#: Stepping pairs runs round by round and gives the floor, so `auto` keeps to it while a trial takes under this many
#: seconds. It gives stepping up for an engine that approximates only above the second figure.
_CHEAP, _WORTH_APPROXIMATING = 0.002, 0.1
MAX_IN_FLIGHT = 10**8
#: The most rewards that `batch` keeps one by one, at about 150 bytes each.
_MAX_SINGLES_IN_FLIGHT = 10**7
#: The most rewards that stepping keeps for a learner that ranks them.
_MAX_RANKED = 10**8


def _nothing(scenario: Scenario) -> Iterator[str]:
    yield from ()


def _against_step(scenario: Scenario) -> Iterator[str]:
    if scenario.is_plain_python:
        yield "a learner or attack from a make function is plain Python"


def _against_shortcut(scenario: Scenario, engine: str) -> Iterator[str]:
    if engine != "batch" or any(attack._is_plain for attack in scenario.attacks):
        yield from _against_step(scenario)
    if not (scenario.rewards.stands_still if engine == "batch" else scenario.stands_still):
        yield "the arms' means may change from round to round"
    if scenario.detect:
        yield "the detector must see every round"
    for player in (scenario.learner, scenario.attack, *scenario.guards):
        if engine not in player.shortcuts:
            yield f"{player.name} does not declare that shortcut"
    for player in (scenario.learner, *scenario.attacks, *scenario.guards):
        yield from filter(None, [player._false_shortcut(engine)])


def _against_leap(scenario: Scenario) -> Iterator[str]:
    if scenario.rewards._deviations is None:
        yield "it needs Gaussian rewards"
    if not scenario.updates_every_round:
        yield "it allows no guard, batch, delay, window or lag"
    yield from _against_shortcut(scenario, "leap")


def _against_stride(scenario: Scenario) -> Iterator[str]:
    yield from _against_shortcut(scenario, "stride")
    yield from prospects.obstacles(scenario)


def _against_batch(scenario: Scenario) -> Iterator[str]:
    yield from _against_shortcut(scenario, "batch")
    waiting = min(scenario.delay, scenario.horizon) // scenario.batch
    if waiting * scenario.n_arms > MAX_IN_FLIGHT:
        yield "the delay spans too many batches"
    if (
        scenario.learner._ranks_rewards
        and (waiting + 3) * scenario.n_arms * histogram_entries(scenario) > MAX_IN_FLIGHT
    ):
        yield f"{scenario.learner.name} would need too many histograms, one for each arm and each batch of the delay"
    if scenario.learner._is_plain:  # Late, since it plays the policy.
        yield from filter(None, [scenario.learner._checked(scenario).obstacle])
    if scenario.in_flight > _MAX_SINGLES_IN_FLIGHT and draws_singly(scenario):
        yield "a rule of your own needs each single reward, and a batch with its delay holds over 1e7"


_OBSTACLES: dict[str, Callable[[Scenario], Iterator[str]]] = {
    "python": _nothing,
    "step": _against_step,
    "leap": _against_leap,
    "stride": _against_stride,
    "batch": _against_batch,
}
ENGINES = ("auto", *_OBSTACLES)


def choose_engine(scenario: Scenario, wanted: str = "auto", trace: bool = False, repeated: bool = False) -> str:
    """Name the engine that will play. One that is asked for and cannot is an error, as is too long a job.

    A scenario is `repeated` if a study plays it with thousands of settings. Then no stepping is cheap.
    """
    if wanted == "batch-2":
        raise BadInput("There is one batch engine, and it has the draws of batch-2. Use --engine batch.")
    if wanted not in ENGINES:
        raise unknown("engine", str(wanted), ENGINES)

    def obstacle(engine: str) -> str | None:
        no_trace = "it has no single rounds to trace" if trace and engine in ("stride", "batch") else None
        return no_trace or next(_OBSTACLES[engine](scenario), None)

    if wanted == "auto":
        shortcut = "stride" if scenario.batch == 1 else "batch"
        if not obstacle("leap"):
            wanted = "leap"
        elif (_is_cheap(scenario) and not repeated) or obstacle(shortcut) or not _pays(scenario, shortcut, repeated):
            wanted = _stepping(scenario)
        else:
            wanted = shortcut
    elif reason := obstacle(wanted):
        raise BadInput(f"The {wanted} engine cannot run this scenario: {reason}. Use --engine auto.")
    _check_size(scenario, wanted)
    return wanted


def approximations(scenario: Scenario, engine: str) -> Iterator[Approximation]:
    """List the ways in which the engine is not exact for the scenario."""
    if engine == "batch":
        yield from batch_approximations(scenario)
    elif engine == "stride":
        yield from stride_approximations(scenario)


def _stepping(scenario: Scenario) -> str:
    return "python" if scenario.is_plain_python else "step"


def _is_cheap(scenario: Scenario) -> bool:
    cheap = _WORTH_APPROXIMATING if scenario.is_plain_python else _CHEAP
    return seconds_per_trial(scenario, _stepping(scenario)) <= cheap


def _pays(scenario: Scenario, shortcut: str, repeated: bool) -> bool:
    stepping = seconds_per_trial(scenario, _stepping(scenario))
    if shortcut == "stride" and prospects.why_futile(scenario):
        return False
    if not repeated and stepping <= _WORTH_APPROXIMATING and any(approximations(scenario, shortcut)):
        return False
    return seconds_per_trial(scenario, shortcut) < stepping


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
    work_per_round = 1.0
    if engine == "batch":
        work_per_round = seconds_per_trial(scenario, engine) / seconds_per_trial(scenario, _stepping(scenario))
        work_per_round = max(work_per_round, draws_singly(scenario))
    feasible = MAX_WORK / (scenario.trials * work_per_round * work_of_a_round(scenario))
    if scenario.horizon > feasible:
        arms = f", at {scenario.n_arms:,} arms" if work_of_a_round(scenario) > 1 else ""
        raise BadInput(
            f"{scenario.trials:,} trials of {rounds(scenario.horizon)} rounds on the {engine} engine pass the limit "
            f"of 1e12 stepped rounds{arms}. Use fewer trials, or a horizon of at most {rounded_down(feasible)}. "
            f"{_could_skip(scenario)}"
        )
    if engine == "batch":
        return
    if scenario.in_flight > MAX_IN_FLIGHT and not scenario.revises:
        raise BadInput(f"The {engine} engine holds at most 1e8 rewards back. Use a smaller batch or delay.")
    if scenario.learner._ranks_rewards and scenario.horizon + scenario.fakes > _MAX_RANKED:
        raise BadInput(
            f"On the {engine} engine {scenario.learner.name} keeps every reward. Use a horizon of at most "
            f"{_MAX_RANKED:,}, fakes included, or a --batch of some hundreds or more on the batch engine."
        )
