"""One method on one series: the pairs, the decision, effects and checks; `compare` and `rolling`."""
