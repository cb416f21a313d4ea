"""Users' text in a figure."""

import warnings
from typing import Any

from ..errors import listing
from ..files import printable


def plain(text: str, most: int = 110) -> str:
    """Users' text as a label: never mathematics, and cut to fit."""
    text = printable(text)
    return (text if len(text) <= most else f"{text[: most - 1]}…").replace("$", r"\$")


def warn_of_missing_glyphs(artist: Any) -> None:
    """One warning for all the labels that would come out with boxes in them."""
    from matplotlib.text import Text

    if labels := dict.fromkeys(repr(text.get_text()) for text in artist.findobj(Text) if not _can_be_drawn(text)):
        warnings.warn(
            f"The figure's font lacks some characters of {listing(labels, 5)}, and shows boxes for them. "
            "Rename these, or add a font that has them to Matplotlib's setting font.family.",
            stacklevel=2,
        )


def _can_be_drawn(text: Any) -> bool:
    from matplotlib.font_manager import findfont, get_font

    lacking = {ord(character) for character in text.get_text() if not character.isascii()}
    properties = text.get_fontproperties().copy()
    for family in text.get_fontfamily() if lacking else ():
        properties.set_family(family)
        lacking -= get_font(findfont(properties)).get_charmap().keys()
    return not lacking
