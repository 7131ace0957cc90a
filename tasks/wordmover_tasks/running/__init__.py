"""Fourth, each shard is claimed and run under a lease."""
