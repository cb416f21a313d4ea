"""What an audit finds: the policy's own figures, and the sections that follow them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeVar

from ..._base.document import Blocks, Plot
from ..._base.records import fields_as_json
from ..._running.stand_in import StandIn
from ..planner import Allowance
from ..search.flags import Flag
from .clean import CleanRun
from .effort import FigureEffort
from .figure import Breaking, Figures
from .figure_search import FigureSearch
from .gate import Requirement
from .question import Question
from .subject import Subject

AnySection = TypeVar("AnySection", bound="AuditSection")
#: The rows of a data frame, which are made only when they are asked for.
Rows = Callable[[], Iterable[Mapping[str, object]]]


@dataclass(frozen=True)
class SharedWork:
    """What every section starts from."""

    subject: Subject
    #: The search for the policy's own figures, which is done, and its effort.
    base: FigureSearch
    effort: FigureEffort
    #: The arms that are clearly worse than the best.
    worse: list[str]
    #: By target, the searches that have been begun for other arms and for the user's own attack.
    begun: Mapping[str, FigureSearch]
    own_begun: Mapping[str, FigureSearch]
    #: What the gate decided, if there is one, and what would keep any gate from being met.
    requirement: Requirement | None
    obstacles: Sequence[str]
    #: Runs the gate of a like question. It is told whether the user asked for that gate, which then takes its time.
    decide: Callable[[Question, bool], Requirement]


class AuditSection(ABC):
    """One part of an audit, as a dataclass of its findings. A module of `sections` defines one, and that is all.

    A section sizes its work to the allowance that it is given, and never sees the clock. If time runs out, any
    simulation raises `OutOfTime`, and the section returns what it has.
    """

    #: Its key in the JSON, which holds null where it does not apply.
    key: ClassVar[str]
    #: Sections run, and are shown, from the lowest.
    priority: ClassVar[int]
    #: The share of the time limit that it plans for.
    share: ClassVar[float]

    @classmethod
    def share_for(cls, question: Question) -> float:
        return cls.share

    @classmethod
    @abstractmethod
    def run(cls, work: SharedWork, allowance: Allowance) -> Self | None:
        """Make the findings, or return None if the section does not apply."""

    @abstractmethod
    def blocks(self, findings: "Findings") -> Blocks:
        """What the section adds to the report, in every rendering."""

    def plots(self, findings: "Findings") -> Mapping[str, Plot]:
        """The plots that `Audit.plot` offers, by name."""
        return {}

    def frames(self, subject: Subject) -> Mapping[str, Rows]:
        """The tables that `Audit.to_frame` offers, by name."""
        return {}

    def to_dict(self) -> dict[str, Any]:
        """The keys that the section adds to the JSON: its fields, under its key unless one of them has that name."""
        own = fields_as_json(self)
        return own if self.key in own else {self.key: own}


@dataclass(frozen=True)
class Findings:
    subject: Subject
    figures: Figures
    #: The attacks whose breaking level was found, which are the best of the many that the searches tried.
    attacks: Sequence[str]
    #: The run with no attack, its engine and its trials. None and 0 if there was no time for it.
    clean: CleanRun | None
    engine: str | None
    trials: int
    #: The proven least budget, where the paper's theorem applies.
    certificate: float | None
    stand_in: StandIn | None
    warnings: Sequence[str]
    sections: Sequence[AuditSection]
    requirement: Requirement | None
    #: Whether the time limit left nothing out, and otherwise what limit would do.
    complete: bool
    time_limit_needed: int | None
    flags: Sequence[Flag] = ()

    @property
    def headline(self) -> Breaking:
        return self.figures.launch[self.subject.headline]

    @property
    def found(self) -> list[Breaking]:
        """The figures from launch for which an attack was found, the headline's first."""
        return [figure for limit in self.subject.limits if (figure := self.figures.launch[limit]).is_found]

    @property
    def fails_to_learn(self) -> bool:
        return bool(self.clean and self.clean.fails_to_learn)

    def section(self, kind: type[AnySection]) -> AnySection | None:
        return next((each for each in self.sections if isinstance(each, kind)), None)
