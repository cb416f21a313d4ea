"""MABWiser's LinUCB, for a log with features."""

from mabwiser.mab import LearningPolicy

from armtwist import adapters

make = adapters.mabwiser(LearningPolicy.LinUCB(alpha=1))
