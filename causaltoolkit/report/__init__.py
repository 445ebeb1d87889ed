"""Plots, pages and exports of a Result."""
