"""Whether the audit's remedy turns a gate at twice the breaking fakes from failed to met, from today.

    python benchmarks/remedies.py [FILE] [--tests N] [--skip N]

It audits examples/clicks.csv and, as brackets.py does, the first 20 tests of FILE that have a clearly worse arm. The
gate is run as a user would run it, first as it is and then with the remedy's options.
"""

import argparse
from itertools import islice
from unittest.mock import patch

from brackets import tests_in
from timing import print_header, print_row

from armtwist import audit, rewards
from armtwist._studies.audit import procedure
from armtwist._studies.audit.sections.defences import Defences


def audited(log, sections, options=(), **given):
    """An audit with only these sections, since none changes the figures of another."""
    pairs = list(zip(options[::2], options[1::2], strict=True))
    guards = [spec for flag, spec in pairs if flag == "--guard"]
    with patch.object(procedure, "SECTIONS", sections):
        learner = dict(pairs).get("--learner")
        return audit(log, learner, guards=guards, warm_start=True, time_limit=3600, workers=1, progress=False, **given)


def is_turned(name, log):
    found = audited(log, [Defences])
    if not found.remedy:
        print_row(name, f"{found.breaking_fakes.value} fakes, and no remedy. {found.advice}")
        return False
    level = 2 * found.breaking_fakes.value
    before, after = (audited(log, [], each, require_fakes=level).requirement for each in ((), found.remedy.options))
    change = f"from {before.status} to {after.status} by {after.basis}"
    print_row(name, f"{' '.join(found.remedy.options)} turns a gate at {level:,} {change}")
    return after.passed and not before.passed


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("file", nargs="?")
    parser.add_argument("--tests", type=int, default=20)
    parser.add_argument("--skip", type=int, default=0)
    arguments = parser.parse_args()
    print_header()
    if not arguments.skip:
        is_turned("examples/clicks.csv", rewards.Log("examples/clicks.csv"))
    if arguments.file:
        tests = islice(enumerate(tests_in(arguments.file), 1), arguments.skip, arguments.tests)
        turned = [is_turned(f"test {place}", scenario.rewards) for place, scenario in tests]
        print_row(
            "tests turned", f"{sum(turned)} of {len(turned)}", "at least 3 in 4", 4 * sum(turned) >= 3 * len(turned)
        )
