"""Runs a job shard by shard, on local workers or Dask."""
