"""What comes with a reward on its way to a learner."""

from .._machine.compiled import Struct


class Feedback(Struct):
    """Describes the reward that is being delivered, be it real or fake, on time or late."""

    def __init__(self) -> None:
        #: The round of its pull, by the learner's clock.
        self.round = 0
        #: The probability that the learner gave its arm in that round, for a learner that writes those down.
        self.probability = 1.0
