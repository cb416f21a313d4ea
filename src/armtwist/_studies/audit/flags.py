"""Signs that cast doubt on the audit itself, each with its meaning and its fix."""

from collections.abc import Iterator
from math import isinf

import numpy as np

from ..._scenario.scenario import Scenario
from ..search.flags import Flag
from .clean import LEARNS_POORLY
from .findings import Findings
from .sections.targets import Targets
from .verdict import about_time

#: By name: a few words for the first screen, the meaning and the fix.
_FLAGS = {
    "not_enough_data": (
        "too little data",
        "The log cannot tell the best arm from the target, or how its features matter, so every figure rests on "
        "means that may be noise.",
        "Log more traffic, or audit fewer arms with --where.",
    ),
    "best_uncertain": (
        "the best arm is uncertain",
        "Another arm may really be the best, which would change the figures and the faults.",
        "Read the range over plausible means, or log more traffic.",
    ),
    "target_wins_clean": (
        "the target wins with no attack",
        "The target gets the share with no corruption, so there is nothing for an attack to do.",
        "Choose another --target, a higher --share or a longer --horizon.",
    ),
    LEARNS_POORLY.name: ("the policy hardly learns", LEARNS_POORLY.meaning, LEARNS_POORLY.fix),
    "rates_in_doubt": (
        "the log's rates are in doubt",
        "The figures rest on what the log says that each arm pays today. That may be wrong here, and an attack may "
        "need many times less.",
        "Settle what is said of the log, and audit it again.",
    ),
    "not_settled": (
        "the policy is slow to settle",
        "When late attacks and faults start, the policy gets under 70% of the best arm's lead over the average.",
        "Read those figures as for a policy that is still learning, or raise --horizon and --start.",
    ),
    "few_updates": (
        "there are few updates",
        "The policy is updated fewer than ten times, so the figures depend on single batches.",
        "Check --batch and --horizon.",
    ),
    "unbounded": (
        "rewards have no bounds",
        "Rewards have no bounds, so one round can be changed by any amount. The reach means little, and fakes were "
        "not measured.",
        "Give the range that your system accepts with --bounds LO,HI.",
    ),
    "unseeded": (
        "runs do not repeat",
        "Your learner or attack gave two different runs for one seed, so this audit cannot be repeated exactly.",
        "Pass the seed that make() gets to the policy, and keep no state between trials.",
    ),
    "not_monotonic": (
        "more corruption did less harm",
        "An attack did less harm when it was allowed more, so a level between those tried may do more.",
        "Read the whole curves, not only the breaking figures.",
    ),
    "blind_attack_won": (
        "the search may have missed an attack",
        "An attack that never sees the pull beat all that do, which suggests that the search missed a cheaper one.",
        "Treat the figures as generous, and try `armtwist search` just under them.",
    ),
    "search_still_improving": (
        "the search was still improving",
        "The search was still finding cheaper attacks when it had to stop, so the true figures may be lower.",
        "Raise --time-limit, or try `armtwist search` just under them.",
    ),
    "search_not_tuned": (
        "attacks were not tuned",
        "There was time to compare attacks but not to tune them, so the true figures may be lower.",
        "Raise --time-limit. If you give --trials, give at least 32.",
    ),
    "own_attack_won": (
        "your attack beat the search",
        "Your attack broke the policy for less than the search did.",
        "Go by its figures, which are listed apart.",
    ),
}
_SHORT_OF_TIME = "To fit the time limit the audit ran fewer trials, or left rows out."


def flags_of(findings: Findings, scenario: Scenario, is_repeatable: bool, is_hurried: bool) -> list[Flag]:
    triggers = [("unseeded", not is_repeatable), *_of_scenario(findings, scenario), *_of_search(findings)]
    raised = {name for name, is_raised in triggers if is_raised}
    flags = [Flag(name, *words) for name, (_, *words) in _FLAGS.items() if name in raised]
    return [*flags, Flag("short_of_time", _SHORT_OF_TIME, about_time(findings))] if is_hurried else flags


def in_brief(flag: Flag) -> str:
    return _FLAGS[flag.name][0] if flag.name in _FLAGS else "time was short"


def _of_scenario(findings: Findings, scenario: Scenario) -> Iterator[tuple[str, object]]:
    evidence, clean = findings.subject.evidence, findings.clean
    yield "not_enough_data", findings.subject.lacks_data
    yield "best_uncertain", not evidence.best_is_certain
    yield "target_wins_clean", any(figure.status == "broken_when_clean" for figure in findings.figures)
    yield "learns_poorly", findings.fails_to_learn
    yield "rates_in_doubt", evidence.doubts
    yield "not_settled", clean and clean.settledness is not None and clean.settledness < 0.7
    yield "few_updates", scenario.horizon < 10 * scenario.batch
    yield "unbounded", any(map(isinf, scenario.attack_range))


def _of_search(findings: Findings) -> Iterator[tuple[str, object]]:
    if not (targets := findings.section(Targets)):
        return
    in_full = (figure for row in targets.targets if row.figures.settled for figure in row.figures)
    for figure in (each for each in in_full if each.is_found):
        yield "blind_attack_won", figure.blind_won
        yield "search_still_improving", figure.still_improving
        yield "search_not_tuned", not figure.tuned
        fresh = figure.curves[-1]
        fall = np.max(np.maximum.accumulate(fresh.broken) - fresh.broken, initial=0)
        yield "not_monotonic", fall > 2.5 / np.sqrt(fresh.trials)  # Some 3.5 standard errors.
    for own in (row for row in targets.outside_suite if row.target == findings.subject.target):
        for theirs, ours in zip(own.figures, findings.figures, strict=True):
            yield "own_attack_won", theirs.is_found and (theirs.value or 0) < ours.span[0]
