"""Balanced, leak-free, reproducible training sets from labelled audio."""

import lazy_loader

# __init__.pyi lists the public names. They load on first use, so `augkit --help` never waits for numpy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
