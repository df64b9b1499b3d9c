"""The default policy: a list of steps, and a quick check of each one on the training rows."""
