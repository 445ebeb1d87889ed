"""What `toda_yamamoto` and `dumitrescu_hurlin` share: unit-root tests, and autoregressions in levels."""
