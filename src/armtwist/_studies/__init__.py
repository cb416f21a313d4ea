"""Questions that take many scenarios to answer. Each study has its own words and figures."""
