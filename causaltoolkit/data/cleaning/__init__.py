"""Preprocessing: from the data as read to the data that a method sees. `prepare` is the way in."""
