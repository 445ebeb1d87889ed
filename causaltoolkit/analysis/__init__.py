"""Around a method: which pairs to test, gaps, the checks on its evidence and the decision. See `pipeline`."""
