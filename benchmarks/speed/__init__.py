"""The speed benchmark: ``python -m benchmarks.speed [PART ...]``. It needs Linux or macOS."""
