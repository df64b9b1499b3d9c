"""Finds the files that labels name, and reads fields from their paths."""
