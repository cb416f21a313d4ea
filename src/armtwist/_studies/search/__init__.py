"""The strongest attack that can be found against a learner, and on small problems the strongest that exists."""

from .doubts import Doubt
from .effort import Effort, effort_for
from .outcome import Search
from .procedure import search
from .starts import candidates
from .strongest import Found, strongest
from .words import in_words

__all__ = ["Doubt", "Effort", "Found", "Search", "candidates", "effort_for", "in_words", "search", "strongest"]
