"""Each defence, tuned within a cap on its clean cost and examined like the policy itself."""

from .menu import chosen_names
from .rows import defence_rows

__all__ = ["chosen_names", "defence_rows"]
