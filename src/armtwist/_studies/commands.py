"""How a report writes the options and the files of a command."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

#: The answer depends so much on these that a command states them even at their defaults.
_ALWAYS = ("learner", "horizon", "batch", "trials")


def flags(options: Mapping[str, Any], declared: Mapping[str, Any]) -> Iterator[str]:
    """The words that give these options, less those at their defaults."""
    for name, value in options.items():
        flag, option = f"--{name.replace('_', '-')}", declared.get(name)
        if value is None or (option and name not in _ALWAYS and value == option.default):
            continue
        if name == "bounds":
            value = [infinite if end is None else end for end, infinite in zip(value, ("-inf", "inf"), strict=True)]
        if value is True:
            yield flag
        elif isinstance(value, list | tuple) and (name == "log" or (option and option.repeatable)):
            yield from (part for each in value for part in (flag, str(each)))
        else:
            yield from (flag, ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value))


def short_path(file: str) -> str:
    """A file as a shared report names it: from the working folder if it lies there, and else by its name alone."""
    path, here = Path(file), Path.cwd()
    if not path.is_absolute() and not {"..", "~"} & set(path.parts):
        return file
    return (
        path.relative_to(here).as_posix()
        if path.is_relative_to(here) and here not in Path.home().parents
        else path.name
    )
