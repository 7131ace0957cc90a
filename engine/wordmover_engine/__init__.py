"""Text, embeddings, metrics, transport and dedup: arrays in, values out."""
