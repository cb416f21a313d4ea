"""The one error that users are meant to see, and the wording that its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType

#: The extra that installs each optional package.
_EXTRAS = {"distributed": "dask", "mabwiser": "mabwiser", "river": "river", "vowpalwabbit": "vowpalwabbit"}


class BadInput(ValueError):
    """Input that armtwist cannot use. The message names the cause and the fix."""


class RuleFailed(Exception):
    """A rule broke its contract in the middle of a trial. Whoever runs the trial adds the round."""


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".rstrip(": .")


def listing(names: Iterable[str], most: int = 20) -> str:
    """Names joined for a message, cut short where there are many."""
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def unknown(kind: str, name: str, known: Iterable[str]) -> BadInput:
    """The error for a name that is not among the known ones, with the nearest suggested."""
    known = list(known)
    by_lower_case = {each.lower(): each for each in known}
    nearest = get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.5)
    suggestion = f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""
    choices = f" Choose from: {listing(known)}." if known else " There are none."
    return BadInput(f"Unknown {kind} {name!r}.{suggestion}{choices}")


def missing_package(doing: str, error: ImportError) -> BadInput:
    """The error for an import that failed, with what to install."""
    package = (error.name or "").partition(".")[0]
    extra = _EXTRAS.get(package)
    fix = f'From a checkout of armtwist, run: pip install ".[{extra}]"' if extra else "Install it, or fix its name."
    return BadInput(f"{doing} needs the package {package}, which failed to import ({error}). {fix}")


def import_extra(module: str) -> ModuleType:
    """Import an optional dependency, or say what to install."""
    try:
        return import_module(module)
    except ImportError as error:
        error.name = module
        raise missing_package("This", error) from error
