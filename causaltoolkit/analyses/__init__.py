"""What users call: `run`, `compare` and `rolling`. Each joins reading, discovery and a result."""
