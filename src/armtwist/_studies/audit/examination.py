"""The breaking figures of one policy and one target, measured one at a time so that any can be left out."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..._running.sharing import OutOfTime
from ..._scenario.scenario import Scenario
from ...attacks import Attack
from .breaking import LIMITS, Finder, Lead, broken_when_clean, measure, missing
from .effort import Effort
from .question import Question
from .units import in_other_units

Record = dict[str, Any]
#: A phase, `launch` or `settled`, and a limit.
Key = tuple[str, str]


class Examination:
    def __init__(
        self,
        finder: Finder,
        question: Question,
        scenario: Scenario,
        like: "Examination | None" = None,
        own_attack: Attack | None = None,
    ) -> None:
        """The attacks found for `like` start this one's searches. With `own_attack`, nothing else is tried."""
        self.finder, self.question, self.scenario, self.like = finder, question, scenario, like
        self.own_attack = own_attack
        self.leads: dict[Key, Lead] = {}
        self.figures: dict[Key, Record] = {}

    @property
    def keys(self) -> list[Key]:
        """From the most important."""
        phases = ("launch", "settled") if self.question.starts["settled"] > 1 else ("launch",)
        keys = [(phase, limit) for phase in phases for limit in self.question.limits if not self._obstacle(limit)]
        return sorted(keys, key=lambda key: key[1] not in self.question.required)

    @property
    def headline(self) -> Key:
        return "launch", self.question.limits[0]

    @property
    def attacks_measured(self) -> list[str]:
        """Those whose breaking level was found, which are the best of the many that the searches tried."""
        return list(dict.fromkeys(str(curve.attack) for lead in self.leads.values() for curve in lead.curves))

    def examine(self, keys: Iterable[Key], effort: Effort) -> None:
        """A figure that there is no time for stays missing."""
        with suppress(OutOfTime):
            for key in keys:
                self.figures[key] = self._figure(key, effort)

    def search(self, key: Key, effort: Effort) -> Lead:
        """Find the attack for a figure without measuring it."""
        scenario, axis = self._scenario(key[0]), self.question.axes[key[1]]
        if self.own_attack:
            self.leads[key] = self.finder.of_attack(scenario, axis, effort, self.own_attack)
        else:
            self.leads[key] = self.finder.cheapest(scenario, axis, effort, self._hint(key))
        return self.leads[key]

    def withdraw_reassurance(self, reason: str = "there is not enough data") -> None:
        """That no attack was found means nothing where the means may be noise, or no attack could succeed."""
        for figure in self.figures.values():
            if figure["status"] in ("not_found", "inconclusive") and figure["finished"]:
                figure |= {"status": "inconclusive", "low": None, "searched_up_to": None, "reason": reason}

    def figure(self, phase: str, limit: str) -> Record:
        if reason := self._obstacle(limit):
            return missing(reason)
        return self.figures.get((phase if self.question.starts[phase] > 1 else "launch", limit)) or missing()

    def phase(self, phase: str) -> Record:
        scenario, cap = self._scenario(phase), self.question.user_cap
        return {
            f"breaking_{limit}": in_other_units(self.figure(phase, limit), limit, scenario, cap) for limit in LIMITS
        }

    def to_dict(self) -> Record:
        return {**self.phase("launch"), "settled": self.phase("settled")}

    def _figure(self, key: Key, effort: Effort) -> Record:
        timekeeper = self.finder.timekeeper
        clean = timekeeper.clean(self._scenario(key[0]), effort.trials)
        if 2 * clean.broken.sum() >= effort.trials:
            return broken_when_clean(effort.trials)
        return measure(timekeeper, clean, self.question.axes[key[1]], self.search(key, effort), effort)

    def _obstacle(self, limit: str) -> str | None:
        if limit not in self.question.axes:
            return self.question.why_no_fakes
        if not (attack := self.own_attack):
            return None
        if limit == "fakes":
            return None if attack._forges else "this attack adds no fakes"
        return (
            "this attack only adds fakes"
            if all(part.needs_fakes for part in self.question.attacked_by(attack).attacks)
            else None
        )

    def _scenario(self, phase: str) -> Scenario:
        return replace(self.scenario, start=self.question.starts[phase])

    def _hint(self, key: Key) -> Lead | None:
        theirs = self.like.leads if self.like else {}
        return self.leads.get(key) or theirs.get(key) or self.leads.get(("launch", key[1]))
