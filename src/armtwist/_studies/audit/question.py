"""What an audit is asked, checked before any work is done."""

from dataclasses import replace
from functools import cached_property
from math import isfinite
from sys import float_info
from typing import Annotated, Any

from pydantic import Field

from ..._base.errors import BadInput
from ..._base.parameters import MAX_ROUNDS, checked
from ..._options.audit import SET_BY_THE_AUDIT, AuditOptions
from ..._scenario.durations import Traffic
from ..._scenario.scenario import Scenario
from ...attacks import Attack
from .curve import Axis, axes
from .defence_menu import chosen_names
from .effort import EFFORTS
from .figure import Limit, Phase

#: A search can miss an attack, so a requirement is met only if it finds none under this many times the level.
MARGIN = 2
DEFAULT_TIME_LIMIT = 120
NEEDS_A_GATE = "needs a requirement, and this audit has none. Give --require-budget, --require-fakes or --baseline."


class Question:
    def __init__(self, scenario: Scenario, options: AuditOptions) -> None:
        """The scenario is the policy with no attack."""
        Traffic(scenario.rewards, options.batch).resolve(options)
        self.scenario, self.options = scenario, options
        self.names_target = options.target is not None
        #: None stands for all that apply.
        self.defences = chosen_names(options.defences)
        levels: dict[Limit, float | None] = {"budget": options.require_budget, "fakes": options.require_fakes}
        self.required = {limit: level for limit, level in levels.items() if level is not None}
        self.has_gate = bool(self.required) or options.baseline is not None
        if options.gate_only and not self.has_gate:
            raise BadInput(f"--gate-only {NEEDS_A_GATE}")
        checked("trials", options.trials, Annotated[int, Field(ge=EFFORTS[-1].trials, le=10_000)] | None)
        self._check_rounds()
        self._check_threats()
        self.own_attack: Attack | None = None if options.attack is None else self.attacked_by(options.attack).attack

    def attacked_by(self, attack: Any) -> Scenario:
        """The scenario under an attack, which may add a fake so that one that only forges is accepted."""
        return replace(self.scenario, attack=attack, fakes=int("fakes" in self.axes))

    @cached_property
    def starts(self) -> dict[Phase, int]:
        """The first round of an attack in each phase. A warm-started policy is as settled as its log says."""
        scenario = self.scenario
        half_way = 1 if scenario.warm_start else scenario.horizon // 2 // scenario.batch * scenario.batch + 1
        return {"launch": 1, "settled": self.options.start or half_way}

    @property
    def phases(self) -> list[Phase]:
        return ["launch", "settled"] if self.starts["settled"] > 1 else ["launch"]

    @property
    def fault_rounds(self) -> int:
        return self.options.fault_length or max(self.scenario.horizon // 20, 1)

    @cached_property
    def axes(self) -> dict[Limit, Axis]:
        """The range of each limit. By default fakes go up to ten for each real record, logged or to come."""
        scenario, given = self.scenario, self.options.fakes
        most_fakes = min(10 * (scenario.clock + scenario.horizon), MAX_ROUNDS) if given is None else given
        budget, fakes = MARGIN * self.required.get("budget", 0), int(MARGIN * self.required.get("fakes", 0))
        return axes(scenario, min(budget, float_info.max), min(max(most_fakes, fakes), MAX_ROUNDS))

    @cached_property
    def limits(self) -> list[Limit]:
        """The limits, from the most important. The first gives the headline figure, for which defences are tuned."""
        usual: list[Limit] = ["fakes", "budget", "reach"] if self.scenario.warm_start else ["budget", "fakes", "reach"]
        return sorted((limit for limit in usual if limit in self.axes), key=lambda limit: limit not in self.required)

    @property
    def why_no_fakes(self) -> str:
        is_asked = self.options.fakes == 0
        return "--fakes 0 rules them out" if is_asked else "a fake must lie within bounds, so give --bounds LO,HI"

    def spec(self) -> dict[str, Any]:
        """The options of `armtwist audit` that ask it, as strict JSON. The baseline is not among them."""
        shaping = {name: value for name, value in self.scenario.spec().items() if name not in SET_BY_THE_AUDIT}
        own = {name: getattr(self.options, name) for name in AuditOptions.declared() if name != "baseline"}
        resolved = {
            "attack": self.own_attack and str(self.own_attack),
            "start": self.starts["settled"],
            "fault_length": self.fault_rounds,
            "defences": self.defences,
            "time_limit": self.options.time_limit or (None if self.has_gate else DEFAULT_TIME_LIMIT),
        }
        return shaping | own | resolved

    def _check_rounds(self) -> None:
        horizon, batch, delay = self.scenario.horizon, self.scenario.batch, self.scenario.delay
        if horizon < 2 * (batch + delay):
            raise BadInput(
                f"In {horizon:,} rounds, a batch of {batch:,} and a delay of {delay:,} leave the policy "
                "no time to learn. Lower --batch or --delay, or raise --horizon."
            )
        replace(self.scenario, start=self.starts["settled"])  # Refuses a start past the horizon.

    def _check_threats(self) -> None:
        if self.scenario.bounds_forbid_flips:
            raise BadInput("These bounds hold neither 0 nor 1, so no 0/1 reward could be changed. Drop --bounds.")
        if self.options.require_fakes is not None and self.options.fakes == 0:
            raise BadInput("--fakes 0 rules fakes out, so --require-fakes could not be tested. Drop one of them.")
        if (self.options.fakes or self.options.require_fakes is not None) and not all(
            map(isfinite, self.scenario.attack_range)
        ):
            raise BadInput(
                "Fakes need bounds: on unbounded rewards, one fake of any size could decide everything. "
                "Give the range that your system accepts with --bounds LO,HI."
            )
