"""Takes the options out of a message, as a user would who pastes them."""

import re
import shlex
from itertools import pairwise


def as_options(flags):
    """The keywords that a line of flags stands for."""
    options = {}
    for flag, value in pairwise(shlex.split(flags)):
        if flag.startswith("--"):
            name = flag[2:].replace("-", "_")
            options[name] = [*options.get(name, []), value] if name == "where" else value
    return options


def first_hint(message):
    """The options after a message's first `give`."""
    flags = re.search(r"(?:[Gg]ive|aside with|one:) (--.*?)(?:\. |\.$|,? or |; | if | in place| to )", message)[1]
    return as_options(flags.replace(", ", " "))
