"""Finds copies of a recording by their sound, from the features of its rows."""
