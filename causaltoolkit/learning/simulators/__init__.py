"""Simulated systems whose links are known."""
