"""A user's own functions and transforms as methods."""
