"""Random numbers addressed by (seed, trial, stream, position), never by the order of asking."""

from .counts import binomial, geometric, multinomial, stirling_error
from .philox import bits, trial_key
from .stream import STREAM_VERSION, Key, Purpose, Stream
from .variates import normal, normal_from, uniform, uniform_from

__all__ = [
    "STREAM_VERSION",
    "Key",
    "Purpose",
    "Stream",
    "binomial",
    "bits",
    "geometric",
    "multinomial",
    "normal",
    "normal_from",
    "stirling_error",
    "trial_key",
    "uniform",
    "uniform_from",
]
