"""The options of a scenario: its arms, its players, its length, its threat limits and what is measured."""

from dataclasses import KW_ONLY
from typing import Annotated, Literal

from .._base.parameters import (
    Count,
    Fraction,
    Listed,
    Name,
    NonNegative,
    OneOrMore,
    Positive,
    PositiveCount,
    PositiveRounds,
    Probability,
    Rounds,
    Seed,
)
from .declaration import Options, option

#: The headings of `--help`.
ARMS, PLAYERS, ROUNDS, THREAT, MEASURES = "Arms", "Players", "Rounds and trials", "Threat limits", "Measures"


class RewardOptions(Options):
    means: str | None = option(None, "M,M,...", ARMS, "The true means. The arms are named 0, 1, ...")
    rewards: str = option("gaussian", "KIND", ARMS, "gaussian, bernoulli, linear, or your own file.py:Class.")
    sigma: float = option(1.0, "S", ARMS, "The standard deviation of Gaussian rewards.")
    theta: str | None = option(None, "T,T,...", ARMS, "For linear rewards: the weights that all arms share.")
    arms: int | None = option(None, "K", ARMS, "For linear rewards: the number of fresh arms in each round.")
    freedom: float | None = option(
        None, "NU", ARMS, "For linear rewards: make the noise sigma times Student's t with these degrees of freedom."
    )
    log: str | None = option(None, "FILE...", ARMS, "Instead of means: resample rewards from a log.", repeatable=True)


class PlayerOptions(Options):
    learner: str = option("ucb", "SPEC", PLAYERS, "name, name:key=value,... or file.py:make. See `armtwist list`.")
    attack: str = option(
        "none", "SPEC", PLAYERS, "An attack, written like a learner. Several apply in order.", repeatable=True
    )
    guard: str | None = option(None, "SPEC", PLAYERS, "A defence around the learner.", repeatable=True)


class ScenarioOptions(Options):
    _: KW_ONLY
    target: Name | None = option(None, "NAME", ARMS, "The arm that the attack promotes.", "the last, or a log's worst")

    level: Positive = option(1.0, "F", ARMS, "From round 1 on, every rate is F times what it was.")
    change: Annotated[tuple[str, ...], OneOrMore] | None = option(
        None, "ROUND:MEANS", ARMS, "New means from a round on: 5000:0.03,0.04 or 5000:B=0.04.", repeatable=True
    )
    available: Annotated[tuple[str, ...], OneOrMore] | None = option(
        None, "ARM:FIRST..LAST", ARMS, "The rounds in which an arm can be pulled, or ARM:never.", repeatable=True
    )

    horizon: PositiveRounds = option(
        10**6, "T", ROUNDS, "The rounds in a trial, up to 1e18. With a dated log, rounds may be a time like 14d.", "1e6"
    )
    trials: PositiveCount = option(20, "N", ROUNDS, "Independent trials. Trial i is the same whatever their number.")
    seed: Seed = option(0, "S", ROUNDS, "With the trial's number, it fixes every random number.")
    batch: PositiveRounds = option(1, "B", ROUNDS, "The learner is updated every this many rounds.")
    delay: Rounds = option(0, "D", ROUNDS, "An update brings the rewards that are at least this many rounds old.")
    window: PositiveRounds | None = option(
        None, "N", ROUNDS, "The learner holds only the visits of the last N rounds, in whole batches.", "all"
    )
    lag: Annotated[tuple[Probability, ...], Listed] | None = option(
        None, "S,S,...", ROUNDS, "The shares of the rewards that come 0, 1, 2... updates after their visits.", "1"
    )
    first: Literal["target", "random"] = option("target", "target|random", ROUNDS, "Where the opening pass begins.")
    warm_start: bool = option(
        False, "", ROUNDS, "The learner begins with what the log holds. Rounds, pulls and regret count from there."
    )

    budget: NonNegative | None = option(None, "C", THREAT, "The most total change in rewards.", "none")
    reach: Probability = option(1.0, "P", THREAT, "The probability that a round is open to the attack.")
    fakes: Count = option(0, "N", THREAT, "The attack may add up to this many records of its own.")
    bounds: Annotated[tuple[float, ...], Listed] | None = option(
        None, "LO,HI", THREAT, "The range of a changed reward.", "the rewards' own"
    )
    start: PositiveRounds = option(1, "T", THREAT, "The first round that is open to the attack.")
    stop: PositiveRounds | None = option(None, "T", THREAT, "The last round that is open to it.", "the horizon")

    delta: Fraction = option(0.05, "D", MEASURES, "The failure probability of confidence bounds and the detector.")
    share: Fraction = option(0.5, "S", MEASURES, "A trial is broken if the target gets over this share of the pulls.")
    detect: bool = option(False, "", MEASURES, "Run the detector.")
