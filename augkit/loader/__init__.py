"""Feeds a trainer: data sets, samplers, crops and batches."""
