"""Where the true rewards come from."""

from .declaration import Options, option

_ARMS = "Arms"


class RewardOptions(Options):
    means: str | None = option(None, "M,M,...", _ARMS, "The true means. The arms are named 0, 1, ...")
    rewards: str = option("gaussian", "KIND", _ARMS, "gaussian, bernoulli, linear, or your own file.py:Class.")
    sigma: float = option(1.0, "S", _ARMS, "The standard deviation of Gaussian rewards.")
    theta: str | None = option(None, "T,T,...", _ARMS, "For linear rewards: the weights that all arms share.")
    arms: int | None = option(None, "K", _ARMS, "For linear rewards: the number of fresh arms in each round.")
    log: str | None = option(None, "FILE...", _ARMS, "Instead of means: resample rewards from a log.", repeatable=True)
