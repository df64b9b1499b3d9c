"""Where a job's real rows come from: labelled audio, or an existing set."""
