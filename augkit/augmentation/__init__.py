"""Policies, the methods in them, and `render`, which makes every augmented example."""
