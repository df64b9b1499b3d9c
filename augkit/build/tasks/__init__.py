"""What a worker runs. Each task writes one shard."""
