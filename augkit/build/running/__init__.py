"""Divides a stage into tasks, runs them here or on a cluster, and commits their shards."""
