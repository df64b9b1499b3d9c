"""Turns a `Reading` into a `Catalog`: classes, groups, and each clip once."""
