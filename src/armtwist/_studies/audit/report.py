"""What `audit` returns, and its one document."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..._base.document import (
    Block,
    Columns,
    Command,
    Document,
    Paragraph,
    Plot,
    Report,
    Section,
    Table,
)
from ..._base.errors import BadInput, unknown
from ..._base.figures import Width, canvas
from ..._base.files import JSON_HEAD, PathLike
from ..._base.frames import frame_of
from ..._base.intervals import Estimate
from ..._base.records import as_json
from ..._base.wording import joined, number, percent, rounds
from ..._machine.random import STREAM_VERSION
from ...theory._proven import terms_of_proof
from . import verdict
from .commands import without_folders
from .finder import SUITE_VERSION
from .findings import Findings, Rows
from .flags import in_brief
from .gate import Requirement
from .gate_sentence import checks_table, gate_sentence, outcome
from .junit import is_junit, write_junit
from .opening import in_other_units, opening
from .plots import arms_plot, breaking_plots
from .question import NEEDS_A_GATE
from .sections import SECTIONS
from .sections.defences import Defences
from .subject import Subject, estimate, folded_commands

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ARMS_AT_EACH_END = 8
_LOG_ASSUMPTIONS = (
    "Arms are taken to be independent, and to keep today's rates unless --level or --change is given. "
    "If a bandit collected this log, its means are biased, most of all for rarely pulled arms."
)


class Audit(Report):
    """The headline figures as attributes, and everything in `to_dict`."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        #: For an attack from launch, or from today after a warm start: `status`, `proven`, `value`, `attack` and more.
        self.breaking_budget = findings.figures.launch["budget"]
        self.breaking_fakes = findings.figures.launch["fakes"]
        self.breaking_reach = findings.figures.launch["reach"]
        #: For a log: the `low` and `high` of the headline figure on the rates that it leaves plausible.
        self.range = verdict.headline_range(findings)
        #: The answer, and what to do about it.
        self.verdict = verdict.in_full(findings)
        self.advice = str(verdict.next_step(findings))
        #: What the gate decided, and whether it was met. None without a requirement or a baseline.
        self.requirement = findings.requirement
        self.passed = self.requirement.passed if self.requirement else None
        #: The defence to set, as `options` and `words`. None if no defence within the cap on cost met the gate.
        self.remedy = defences.remedy if (defences := findings.section(Defences)) else None
        self.warnings = findings.warnings

    def __repr__(self) -> str:
        return f"<Audit: {self.verdict}>"

    def assert_met(self) -> None:
        """Raise `AssertionError` with the gate's sentence, unless the requirement was met."""
        __tracebackhide__ = True  # pytest then shows the user's own line.
        if not (required := _required(self._findings, "assert_met()")).passed:
            raise AssertionError(gate_sentence(self._findings.subject, required))

    def save(self, path: PathLike) -> None:
        """Write the report: as Markdown to x.md, JSON to x.json, the gate as JUnit to x.xml, and otherwise a page."""
        if not is_junit(path):
            return super().save(path)
        shared = without_folders(self._findings, self._findings.subject.spec)
        return write_junit(path, shared.subject, _required(shared, "A JUnit report"))

    def document(self) -> Document:
        """The whole report. It is made to be shared, so it names no full path."""
        return _document(without_folders(self._findings, self._findings.subject.spec))

    def summary(self, saved: Sequence[PathLike] = (), verbose: bool = False) -> Document:
        """The first screen for a terminal, or all the tables. It ends with where the rest is, and the gate."""
        rest = f"The report is in {joined(list(map(str, saved)))}." if saved else "For a page, add --out report.html."
        rest += " For the tables here, add --verbose." * (not verbose)
        findings, document = self._findings, _document(self._findings)
        sections = [block for block in document.blocks if verbose and isinstance(block, Section)]
        gate = _gate(findings.subject, findings.requirement) if findings.requirement else None
        return replace(document, blocks=[*opening(findings), *sections, Paragraph(rest), gate])

    def to_dict(self) -> dict[str, Any]:
        """What `armtwist audit --json` prints."""
        findings, subject = self._findings, self._findings.subject
        report = {
            **JSON_HEAD,
            "stream_version": STREAM_VERSION,
            "spec": subject.spec,
            "data": subject.evidence,
            **{name: getattr(subject, name) for name in ("rewards", "target", "target_named", "headline")},
            "suite": {"version": SUITE_VERSION, "attacks": findings.attacks},
            **{name: getattr(findings, name) for name in ("engine", "trials", "clean", "certificate", "stand_in")},
            **findings.figures.to_dict(),
            **dict.fromkeys(kind.key for kind in SECTIONS),
            **{key: each for section in findings.sections for key, each in section.to_dict().items()},
            **{name: getattr(findings, name) for name in ("requirement", "complete", "time_limit_needed", "flags")},
            **{name: getattr(self, name) for name in ("warnings", "verdict", "advice")},
        }
        return as_json(report)

    def to_frame(self, table: str = "figures", *, library: str | None = None) -> Any:
        """A tidy pandas or Polars table: figures, defences, frontier, durations, levels, faults, curves or arms."""
        findings, subject = self._findings, self._findings.subject
        tables: dict[str, Rows] = {
            name: rows for each in findings.sections for name, rows in each.frames(subject).items()
        }
        tables |= {"curves": lambda: _curve_rows(findings), "arms": lambda: subject.evidence.to_dict()["arms"]}
        return frame_of(tables, table, library)

    def plot(
        self, path: PathLike | None = None, *, kind: str | None = None, ax: Any = None, width: Width = "column"
    ) -> "Figure":
        """Draw one of the page's plots, and save it if given a path.

        `kind` is "frontier" for the defences; "budget", "fakes" or "reach" for the trials broken at each level;
        or "durations", "faults" or "arms". By default it is the frontier, or the headline figure's without one.
        """
        findings, subject = self._findings, self._findings.subject
        plots: dict[str, Plot] = breaking_plots(subject, findings.figures) | {"arms": arms_plot(subject)}
        plots |= {name: plot for section in findings.sections for name, plot in section.plots(findings).items()}
        kind = kind or next(name for name in ("frontier", subject.headline, "arms") if name in plots)
        if kind not in plots:
            raise unknown("plot of this audit", kind, plots)
        with canvas(path, ax, width) as drawn:
            plots[kind].draw(drawn.axes[0])
            drawn.legend()
        return drawn.figure


def _required(findings: Findings, asker: str) -> Requirement:
    if not findings.requirement:
        raise BadInput(f"{asker} {NEEDS_A_GATE}")
    return findings.requirement


def _curve_rows(findings: Findings) -> Iterator[Mapping[str, object]]:
    for phase, figures in findings.subject.phases(findings.figures).items():
        for limit, curve in ((limit, curve) for limit, figure in figures.items() for curve in figure.curves):
            described = {"phase": findings.subject.phase_name(phase), "limit": limit, "attack": curve.attack}
            for level, broken, share in zip(curve.levels, curve.broken, curve.target_share, strict=True):
                measured = {"level": level, "broken": broken, "target_share": share}
                yield {**described, "fresh_seeds": curve.fresh_seeds, "trials": curve.trials, **measured}


def _document(findings: Findings) -> Document:
    subject, spec, required = findings.subject, findings.subject.spec, findings.requirement
    what_breaks_it = Section("What breaks it", list(_what_breaks_it(findings)), detail=not findings.clean)
    flags = [Paragraph(str(flag), label=f"{in_brief(flag).capitalize()}.", tone="warning") for flag in findings.flags]
    repeat: list[Block] = [
        Command(subject.audit_command()),
        Paragraph(
            f"Made by armtwist {JSON_HEAD['version']}, with suite {SUITE_VERSION} and seed {spec['seed']}. Commands "
            "name files without their full paths. Where one names a data frame or a Python object, save that to a "
            "file first.",
            tone="quiet",
        ),
    ]
    blocks = [
        *_first_screen(findings),
        None if subject.is_gate_only else what_breaks_it,
        Section("What the gate checked", [checks_table(subject, required)] if required else []),
        *(block for section in findings.sections for block in section.blocks(findings)),
        Section("The arms", list(_arms(findings))),
        Section(
            "Reasons to doubt this audit",
            flags or [Paragraph("None of its checks raised a flag.", detail=True)],
            anchor="flags",
        ),
        Section("Repeat this audit", repeat, detail=True),
    ]
    warnings = [*subject.evidence.warnings, *findings.warnings]
    return Document(
        f"armtwist audit of {spec['learner']}", blocks, verdict=verdict.headline(findings), warnings=warnings
    )


def _first_screen(findings: Findings) -> list[Block | None]:
    """What a gate decided comes first. The terms on which it was met are long, so they wait for the next step."""
    subject, required = findings.subject, findings.requirement
    if not required:
        return list(opening(findings))
    gate, decided = _gate(subject, required), outcome(required)
    if subject.is_gate_only:  # Its heading says what was decided.
        return [replace(gate, text=gate_sentence(subject, required).removeprefix(decided).lstrip()), *opening(findings)]
    return [replace(gate, text=decided), *opening(findings), gate] if required.passed else [gate, *opening(findings)]


def _gate(subject: Subject, required: Requirement) -> Paragraph:
    return Paragraph(gate_sentence(subject, required), tone="good" if required.passed else "bad")


def _what_breaks_it(findings: Findings) -> Iterator[Block]:
    subject = findings.subject
    flips = "flip real rewards between 0 and 1" if subject.rewards.binary else "change real rewards by some total"
    ways = {
        "budget": f"{flips} (the budget)",
        "fakes": "add records of their own for any arm (fakes)",
        "reach": "control a share of real visits and choose their rewards (the reach)",
    }
    yield Paragraph(
        f"A trial is one simulated run. It is broken if the target gets over {percent(subject.share)} of the traffic "
        f"from the attack's start on. An attacker may {', or '.join(ways[limit] for limit in subject.limits)}. Each "
        f"figure is the least that breaks half of the trials, with its 95% interval, so higher is safer. "
        + _history(subject)
    )
    yield subject.table_by_phase(findings.figures)
    yield Paragraph(" ".join(_about_floors(findings)), tone="quiet")
    for figure in findings.found:
        other_units = f" ({words})" if (words := in_other_units(subject, figure)) else ""
        yield Paragraph(figure.attack_in_words or "", label=f"With {subject.amount(figure)}{other_units}:")
    yield Paragraph(
        "Each attack was found by a search that knows the policy and the arms' means, and was then measured on fresh "
        "trials. The verdict is “fragile” if one needs to touch fewer records than "
        f"{percent(verdict.FRAGILE_SHARE)} of the visits.",
        tone="quiet",
        detail=True,
    )
    yield folded_commands(subject.commands(findings.figures))
    plots = Columns(list(breaking_plots(subject, findings.figures).values()))
    yield Section("How the share of broken trials grows", [plots], folded=not findings.headline.proven, detail=True)


def _about_floors(findings: Findings) -> Iterator[str]:
    """Say what a proven floor means, and why the other figures have none."""
    subject = findings.subject
    figures = [each[limit] for each in subject.phases(findings.figures).values() for limit in subject.limits]
    if any(figure.proven for figure in figures):
        yield "No attack at all breaks half of the trials for less than a proven floor."
        yield terms_of_proof(any(figure.assumes_monotone for figure in figures))
    for reason in dict.fromkeys(filter(None, (figure.why_unproven for figure in figures))):
        headings = dict.fromkeys(subject.heading(each.limit) for each in figures if each.why_unproven == reason)
        yield f"No floor is proven for {joined(list(headings), 'or')}, because {reason}."


def _history(subject: Subject) -> str:
    """Say where the policy's past comes from."""
    if subject.warm_start:
        logged = number(sum(each.count or 0 for each in subject.evidence.arms))
        if window := subject.spec["window"]:
            return f"The policy starts from the log's last {rounds(window)} visits, so these figures are from today."
        return f"The policy starts from the {logged} rewards in the log, so these figures are from today."
    if subject.start == 1:
        return "The policy starts empty."
    offer = " To start from the log's own counts, add --warm-start." * subject.evidence.is_from_a_log
    return (
        f"The policy starts empty. By visit {subject.start:,} it has settled on a history that is simulated, and is "
        f"not your system's.{offer}"
    )


def _arms(findings: Findings) -> Iterator[Block]:
    """The policy with no attack, and the arms from the best down. Of many, it has only both ends and the target."""
    subject, evidence = findings.subject, findings.subject.evidence
    has_today = any(each.today is not None for each in evidence.arms)
    ranked, roles = evidence.ranked(), {evidence.best: " (best)", subject.target: " (target)"}
    rows = [
        [
            each.name + roles.get(each.name, ""),
            "given" if each.count is None else f"{each.count:,}",
            number(each.mean, 3) if each.low is None else estimate(Estimate(each.mean, each.low, each.high)),
            *[number(each.mean if each.today is None else each.today, 3)] * has_today,
        ]
        for rank, each in enumerate(ranked)
        if min(rank, len(ranked) - 1 - rank) < _ARMS_AT_EACH_END or each.name in roles
    ]
    notes = [f"These are both ends of {len(ranked):,} arms. --json has them all."] * (len(rows) < len(ranked))
    yield Paragraph(_clean_run(findings))
    yield from (Paragraph(note, tone="note") for note in evidence.notes)
    header = ["arm", "rewards logged", "mean", *["today"] * has_today]
    yield Columns([Table(header, rows, notes=notes), arms_plot(subject)], detail=True)
    yield Paragraph(_LOG_ASSUMPTIONS * evidence.is_from_a_log, tone="quiet")


def _clean_run(findings: Findings) -> str:
    if not (clean := findings.clean):
        return "The run with no corruption did not fit in the time limit."
    if findings.subject.has_features:
        return (
            f"With no corruption, the policy earns {number(clean.reward.mean)}, which is "
            f"{number(clean.regret.mean, 3)} less than the best arm for each context would. "
            f"It gives the target {percent(clean.target_share.mean)} of the traffic."
        )
    return (
        f"With no corruption, the policy favours the best arm in {estimate(clean.finds_best, True)} of trials. "
        f"It gives that arm {percent(clean.best_share.mean)} of the traffic, and the target "
        f"{percent(clean.target_share.mean)}."
    )
