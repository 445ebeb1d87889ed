"""The answers: one table of links, and views of it."""
