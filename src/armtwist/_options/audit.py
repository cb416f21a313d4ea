"""The options of an audit. Those that a scenario has too stand here for their own defaults and words."""

from dataclasses import KW_ONLY
from typing import Annotated, Any, Literal

from .._base.parameters import Count, Listed, Name, NonNegative, Positive, PositiveCount, PositiveRounds, Probability
from .declaration import Options, option
from .scenario import ARMS, PLAYERS, ROUNDS, THREAT

#: Options of a scenario that the audit sets itself.
SET_BY_THE_AUDIT = ("budget", "reach", "stop", "detect")
_DEFENCES, _GATE = "Defences", "Requirements, which exit with 1 unless they are met"


class AuditOptions(Options):
    _: KW_ONLY
    target: Name | None = option(None, "NAME", ARMS, "The one arm to audit.", "the cheapest clearly worse arm")
    every_target: bool = option(False, "", ARMS, "Give all figures for each arm that is clearly worse than the best.")
    attack: Any = option(None, "SPEC", PLAYERS, "An attack of your own, measured beside the search's.", "", True)

    horizon: PositiveRounds = option(50_000, "T", ROUNDS, "The rounds that your bandit runs for, or a time like 14d.")
    batch: PositiveRounds = option(500, "B", ROUNDS, "It is updated every this many rounds.")
    first: Literal["target", "random"] = option("random", "target|random", ROUNDS, "Where the opening pass begins.")
    trials: PositiveCount | None = option(None, "N", ROUNDS, "Fresh trials for each figure.", "what fits, up to 200")

    start: PositiveRounds | None = option(None, "T", THREAT, "The first round of late attacks and faults.", "half-way")
    fakes: Count | None = option(None, "N", THREAT, "The most fake records to try; 0 leaves them out.", "10 a round")
    user_cap: PositiveCount | None = option(None, "N", THREAT, "The most records that one account can add.")
    fault_length: PositiveRounds | None = option(None, "T", THREAT, "The rounds that a fault lasts.", "horizon / 20")

    defences: Annotated[tuple[str, ...], Listed] | None = option(
        None, "A,B|none", _DEFENCES, "The defences to rank, such as matched,cap, or all.", "those that apply"
    )
    max_clean_loss: Probability = option(0.02, "F", _DEFENCES, "The share of the reward that a defence may give up.")

    require_budget: NonNegative | None = option(None, "C", _GATE, "Breaking must take a budget of at least this.")
    require_fakes: Count | None = option(None, "N", _GATE, "Breaking must take at least this many fakes.")
    baseline: Any = option(None, "FILE", _GATE, "No figure may have clearly dropped from this audit, or its JSON.")
    gate_only: bool = option(False, "", _GATE, "Compute only what the requirements need.")

    time_limit: Positive | None = option(
        None, "SECONDS", "Running and output", "Fit the audit into this time, compiling too.", "120, after a gate"
    )

    def _label(self, name: str) -> str:
        return name.replace("_", "-")
