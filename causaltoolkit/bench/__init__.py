"""The harness: suites, data sets, metrics and tables."""
