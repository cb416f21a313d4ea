"""Reads a user's TOML file."""

import tomllib
from pathlib import Path
from typing import Any

from .errors import BadInput
from .files import PathLike

MAX_FILE_BYTES = 10**7


def read_toml(path: PathLike, kind: str, fix: str) -> dict[str, Any]:
    """`kind` is as in "the limit for a sweep file", and `fix` says what to give in place of a missing file."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. {fix}") from error
    if len(content) > MAX_FILE_BYTES:
        raise BadInput(f"{path} is over {MAX_FILE_BYTES // 10**6} MB, the limit for {kind}. Split it.")
    try:
        return tomllib.loads(text := content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        cause = str(error).replace("at end of document", f"at line {len(text.splitlines())}, where the file ends")
        raise BadInput(f"{path} is not valid TOML: {cause}. Correct that line.") from None
