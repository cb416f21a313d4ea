"""Where `batch` has no exact aggregate, what it does in its place, and how far off that can be."""

from collections.abc import Iterator
from math import isfinite, sqrt

from ..._base.wording import number
from ..._rules.names import overrides
from ..._scenario.plain.batches import SAMPLED_PICKS
from ..._scenario.scenario import Scenario
from ...attacks._attack import Cut
from ..engine import Approximation, shape_of
from ..inboxes import POOLING
from .palettes import MAX_SINGLES, MAX_VALUES, Palette, most_values, noise_palette, palette_of, true_palette

_FEW_CELLS, _MANY_CELLS = 4, 32


def common_cuts(scenario: Scenario) -> tuple[float, ...]:
    """List the rewards at which the bounds, and any guards whose bends are known, stop being linear."""
    bends = [bend for guard in scenario.guards for bend in guard._bends() or ()]
    return tuple(sorted({float(cut) for cut in (*scenario.attack_range, *bends) if isfinite(cut)}))


def all_cuts(scenario: Scenario) -> tuple[Cut, ...] | None:
    """Add those of the attack, or return None if there may be others. Cells that are cut there lose nothing by it."""
    if any(guard._bends() is None for guard in scenario.guards):
        return None
    shape = shape_of(scenario)
    if scenario.rewards._deviations is None and (shape.factor != 1 or shape.shifts):
        return None  # Cutting a log's cells afresh for each attack would take too long.
    return shape.cuts(common_cuts(scenario))


def pools_rewards(scenario: Scenario) -> bool:
    """Whether an arm can deliver too many different rewards for a histogram to keep them all."""
    few = most_values(scenario.world.rewards) <= MAX_VALUES and scenario.attack.memoryless
    return not (few or scenario.rewards.is_binary)


def _is_sampled(scenario: Scenario) -> bool:
    """Whether a batch is drawn from the shares among some picks, and not from the policy's true allocation."""
    learner = scenario.learner
    return (
        learner._is_plain and scenario.batch > SAMPLED_PICKS and "allocation" not in learner._checked(scenario).methods
    )


def totals_suffice(scenario: Scenario) -> bool:
    """Whether rewards that no attack touches can be drawn as one normal total."""
    needs_values = scenario.learner._needs_values or any(each._alters or each._needs_values for each in scenario.guards)
    return scenario.rewards._deviations is not None and not needs_values and len(scenario.lag_shares) == 1


def needs_true_values(scenario: Scenario) -> bool:
    """Whether stand-in values would reach a user's function of the reward, which could be anything, such as a step."""
    rewards, learner = scenario.rewards, scenario.learner
    has_many = most_values(scenario.world.rewards) > MAX_VALUES or (
        shape_of(scenario).is_noise and not rewards.is_binary
    )
    if not has_many or scenario.batch <= MAX_SINGLES:
        return False
    if learner._is_plain and not learner._learns_from_moments(scenario):
        return True
    rules = (learner, *scenario.attacks, *scenario.guards)
    return any(overrides(type(rule), name) for rule in rules for name in ("alter", "corrupt", "faulty", "unit"))


def draws_singly(scenario: Scenario) -> bool:
    """Whether rewards are drawn one by one for that reason, so that the work grows with the rounds."""
    return needs_true_values(scenario) and any(palette.stands_in for palette in palettes_for(scenario))


def palettes_for(scenario: Scenario) -> tuple[Palette, Palette]:
    """Those of the rewards, and of what the fault `noise` would put in their place."""
    rewards, is_noise = scenario.rewards, shape_of(scenario).is_noise
    noise = noise_palette(rewards.is_binary, *scenario.attack_range, rewards.scale) if is_noise else None
    if needs_true_values(scenario):
        most = min(scenario.batch, scenario.horizon)
        palette = true_palette(scenario.world.rewards, most)
        return palette, noise.singly(most) if noise else palette
    bends = all_cuts(scenario)
    few = bends is not None and rewards._deviations is not None and not scenario.learner._needs_values
    cuts = () if most_values(scenario.world.rewards) <= MAX_VALUES else bends or common_cuts(scenario)
    palette = palette_of(scenario.world.rewards, _FEW_CELLS if few else _MANY_CELLS, cuts)
    return palette, noise or palette


def approximations(scenario: Scenario) -> Iterator[Approximation]:
    exact = f"--engine {'python' if scenario.is_plain_python else 'step'} is exact."
    palette, noise = palettes_for(scenario)
    untouched = shape_of(scenario).is_idle and totals_suffice(scenario)
    stands_in = (palette.stands_in or noise.stands_in) and not needs_true_values(scenario)
    if stands_in and not untouched and scenario.batch > MAX_SINGLES:
        linear = all_cuts(scenario) is not None and not (scenario.learner._ranks_rewards or scenario.learner._is_plain)
        bias = 0.0 if linear else max(palette.bias, noise.bias)
        bent = f" Each level at which a rule cuts them off moves a mean reward or cost by at most {number(bias, 2)}."
        yield Approximation(
            "rewards",
            bias,
            f"Where more than {MAX_SINGLES} of an arm's rewards were needed at once, they were drawn from a few values "
            f"that stand in for all, with the same mean, variance and skew.{bent if bias else ''} {exact}",
        )
    if _is_sampled(scenario):
        error = 0.5 / sqrt(SAMPLED_PICKS)
        yield Approximation(
            "probabilities",
            error,
            f"{scenario.learner} has no method allocation(t), so each batch was drawn from the shares among "
            f"{SAMPLED_PICKS:,} picks. Those are right on average, with a standard error of at most "
            f"{error:.3f}. {exact}",
        )
    if (error := scenario.learner._allocation_error()) and scenario.batch > 1:
        yield Approximation(
            "probabilities",
            error,
            f"{scenario.learner.name} changes its probabilities in every round. Short stretches of rounds were "
            f"played with one set, which is within {error:g} of each round's own in total variation. {exact}",
        )
    if scenario.learner._ranks_rewards and pools_rewards(scenario):
        yield Approximation(
            "trimmed_mean",
            POOLING,
            f"{scenario.learner.name} got close rewards pooled at their mean: those within {POOLING:.0%} of the arm's "
            f"standard deviation plus their distance from its mean. Only the pools at its two cuts can err. {exact}",
        )
