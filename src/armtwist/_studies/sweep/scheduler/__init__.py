"""Finds the trials that a folder lacks, and has them played."""
