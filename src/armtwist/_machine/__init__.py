"""Compiling, and random numbers. The only package that touches Numba."""
