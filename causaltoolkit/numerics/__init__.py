"""Numerical building blocks that any method may use."""
