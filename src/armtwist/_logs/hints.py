"""Options written so that they work when pasted into a shell."""

import re
import shlex


def quoted(text: str) -> str:
    """Double quotes work in every shell, so single ones are only for what a POSIX shell would expand in them."""
    if re.fullmatch(r"[\w./:,=+-]+", text):
        return text
    return shlex.quote(text) if re.search(r'["$`\\]|!(?!=)', text) else f'"{text}"'


def option_hint(name: str, value: str) -> str:
    return f"--{name} {quoted(value)}"


def where_hint(condition: str) -> str:
    return option_hint("where", condition)
