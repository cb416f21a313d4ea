"""Which options of a scenario a diagnosis takes for its forecast."""

from .scenario import ScenarioOptions

#: These are passed on as they are. The diagnosis declares the few others that it takes, with defaults of its own.
WORLD_OPTIONS = ("window", "lag", "level", "change", "available")
NOT_FORECAST = tuple(name for name in ScenarioOptions.declared() if name not in WORLD_OPTIONS)
