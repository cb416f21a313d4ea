"""A gate as JUnit XML, with a test case for each check and each obstacle. Only what was met looks passed."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..._base.files import Kind, PathLike, printable, write_text
from .commands import run_command
from .gate import Check, Outcome, Requirement
from .gate_sentence import gate_sentence
from .subject import Subject, arm, floor, level, with_interval

_HEAD = '<?xml version="1.0" encoding="utf-8"?>\n'
JUNIT = Kind("a JUnit report from armtwist", re.escape(f'{_HEAD}<testsuites name="armtwist"'))


class _Case(NamedTuple):
    name: str
    status: Outcome
    message: str
    #: The attack in words, and the command that plays it.
    details: tuple[str, ...] = ()


def is_junit(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".xml"


def write_junit(path: PathLike, subject: Subject, required: Requirement) -> None:
    """What is inconclusive is a failure of that type, since most readers show a skipped test as harmless."""
    cases = list(_cases(subject, required))
    counts = {"tests": str(len(cases)), "failures": str(sum(case.status != "met" for case in cases)), "errors": "0"}
    suites = Element("testsuites", {"name": "armtwist", **counts})
    suite = SubElement(suites, "testsuite", {"name": printable(f"audit of {subject.spec['learner']}"), **counts})
    for name, status, message, details in cases:
        # XML cannot hold most control characters, even escaped.
        case = SubElement(suite, "testcase", classname="armtwist.audit", name=printable(name))
        if status == "met":
            outcome = SubElement(case, "system-out")
        else:
            outcome = SubElement(case, "failure", type=status, message=printable(message))
        outcome.text = "\n".join(map(printable, (message, *details)))
    indent(suites)
    write_text(path, f"{_HEAD}{tostring(suites, 'unicode')}\n", JUNIT)


def _cases(subject: Subject, required: Requirement) -> Iterator[_Case]:
    yield _Case("requirement", required.status, gate_sentence(subject, required))
    for number, obstacle in enumerate(required.obstacles, 1):
        yield _Case(f"obstacle {number}", "inconclusive", obstacle)
    for check in required.checks:
        figure = check.figure
        if check.status == "met":
            found = f"at least {floor(figure)}" if check.basis == "proof" else with_interval(figure)
            message = f"Met by {check.basis}: {found}, against {level(check.level, figure.limit)}."
        else:
            message = gate_sentence(subject, replace(required, status=check.status, obstacles=(), checks=[check]))
        details = (figure.attack_in_words or "", run_command(figure.run)) if figure.run else ()
        yield _Case(_name(subject, check), check.status, message, details)


def _name(subject: Subject, check: Check) -> str:
    """It holds no figure, so that a CI service can follow the case from run to run."""
    target, own_attack, phase, limit = check.place
    by = f" by {own_attack}" if own_attack else ""
    return f"{limit} for {arm(target)}{by} ({subject.phase_name(phase)}) against the {check.against}"
