"""Plays a scenario many times, on as many cores as there are, and gives the result."""
