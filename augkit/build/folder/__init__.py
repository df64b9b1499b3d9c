"""The output folder: what may be written there, and what a later run resumes from."""
