"""Numerical building blocks that any method may use: arrays in, arrays out.

Unless a docstring says otherwise, time runs along the last axis, so that each series is contiguous.
"""
