"""Divides a stage into tasks, and runs them on this machine or on a cluster."""
