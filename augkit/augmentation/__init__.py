"""Augmentation methods, one a file."""
