"""Benchmarks. Each takes a data folder with corpora/ and pairs/, as docs/performance.md describes."""
