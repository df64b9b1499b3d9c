"""Writes examples as audio folders, Parquet or WebDataset."""
