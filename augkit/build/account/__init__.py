"""What a job says of itself: counts, the manifest and the summary."""
