"""The release number, in a file that setuptools can read without importing the package."""

__version__ = "0.2.0"
