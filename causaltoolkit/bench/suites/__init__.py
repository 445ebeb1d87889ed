"""The suites. Each module's `tables` declares data sets and their tables, and runs nothing."""

NAMES = (
    "measured",
    "measured_networks",
    "real_world",
    "synthetic",
    "false_links",
    "held_out",
    "structural",
    "networks",
)
