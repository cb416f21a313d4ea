"""The warnings that send whoever reads a contaminated log to `armtwist diagnose`."""

from ..._base.errors import listing
from ..hints import option_hint
from ..reading import Reading
from ..times import iso
from .activity import SMALL
from .examination import Findings, examine

_DIAGNOSE = "Run `armtwist diagnose` on it, with the same options"


def screen(reading: Reading, findings: Findings | None = None) -> list[str]:
    """`findings` spares the search, if it has been made."""
    options, log = reading.options, reading.log
    single = log.shape in ("events", "wide")
    time, user = reading.column_for("time"), reading.column_for("user") if single else None
    if time is None and user is None:
        return []
    # The search takes several times as long as the reading, so a large log gets it only when asked.
    if single and log.counts.sum() > SMALL and options.time is None and options.user is None:
        return [f"The log is too large to be checked for outages and bots each time it is read. {_DIAGNOSE}."]
    findings = findings or examine(reading)
    warnings = []
    if shifts := [each for each in findings.incidents if each.kind in ("drop", "surge")]:
        found = (
            f"a {each.kind} in {'all arms' if each.arm is None else f'arm {each.arm!r}'} from {iso(each.start or 0)}"
            for each in shifts
        )
        warnings.append(f"The log looks contaminated, by {listing(found, most=3)}. {_DIAGNOSE}.")
    if users := [each for each in findings.incidents if each.user is not None]:
        column = findings.column("user") or ""
        others = f" So are {len(users) - 1:,} more." * (len(users) > 1)
        warnings.append(
            f"{users[0].user!r} in the column {column!r} is a heavy user, with {users[0].rows:,} of the log's "
            f"{log.counts.sum():,} rewards.{others} To count each user once, give {option_hint('user', column)} "
            "--per-user mean. `armtwist diagnose` shows what that changes."
        )
    return warnings
