"""Equations of motion on a causal graph. Most are functions of ``(rng, links, length)`` to a `System`."""
