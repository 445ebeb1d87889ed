"""Which links there are: ask the method, test its links again, correct for multiple tests."""
