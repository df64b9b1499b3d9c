"""Methods that work on features, a batch at a time."""
