"""Methods that work on samples, a sound at a time."""
