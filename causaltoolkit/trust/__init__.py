"""Checks on a finding: other methods, other stretches of time, resampling, and hidden common drivers."""
