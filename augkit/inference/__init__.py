"""The public front end, which stands above the store because it can be taken from a set."""

from augkit.inference.frontend import Frontend

__all__ = ["Frontend"]
