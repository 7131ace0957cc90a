"""The stages of a dedup job. None holds the corpus: each shard is dealt what it needs."""
