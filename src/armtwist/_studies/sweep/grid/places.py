"""The files that a sweep names, and the names by which its results know them."""

from collections.abc import Callable
from os import path
from pathlib import Path
from typing import NamedTuple

from ...._base.errors import BadInput
from ...._scenario.catalogue import _USERS_OWN
from .sources import file_digest, module_digest


class Own(NamedTuple):
    """A spec such as `file.py:make:key=value`."""

    to_load: str
    stored: str
    #: To be called once it is loaded.
    digests: Callable[[], dict[str, str]]


class Places:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._paths: dict[str, Path] = {}

    def locate(self, written: str) -> tuple[Path, str]:
        """A file's path, and its name in the results, which must mean the same on another machine."""
        file = Path(path.expanduser(written))  # noqa: PTH111 (Path's own raises on a name like ~log.csv)
        name, file = file.name if file.is_absolute() else file.as_posix(), self._folder / file
        if not path.exists(file):  # noqa: PTH110 (Path's own raises on a name that is too long)
            raise BadInput(f"There is no file {file}. A path in a sweep file starts from that file's folder.")
        if not self._paths.setdefault(name, file).samefile(file):
            raise BadInput(f"Two files would be stored under the name {name}. Give relative paths to them.")
        return file, name

    def own(self, spec: str) -> Own:
        match = _USERS_OWN.fullmatch(spec)
        assert match
        place, rest = match["place"], spec.removeprefix(match["place"])
        if not place.endswith(".py"):
            return Own(spec, spec, lambda: {place: module_digest(place)})
        file, name = self.locate(place)
        return Own(f"{file}{rest}", name + rest, lambda: {name: file_digest(file)})
