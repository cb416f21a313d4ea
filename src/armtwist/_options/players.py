"""The learner, the attack and the guards, by name."""

from .declaration import Options, option

_PLAYERS = "Players"


class PlayerOptions(Options):
    learner: str = option("ucb", "SPEC", _PLAYERS, "name, name:key=value,... or file.py:make. See `armtwist list`.")
    attack: str = option(
        "none", "SPEC", _PLAYERS, "An attack, written like a learner. Several apply in order.", repeatable=True
    )
    guard: str | None = option(None, "SPEC", _PLAYERS, "A defence around the learner.", repeatable=True)
