"""Comparisons with outside tools, and speed. Run them from the repository's root with ``python -m``."""
