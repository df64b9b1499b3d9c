"""Policies and methods as functions on a caller's arrays."""
