"""Fitting the reader and the scorer. Needs the `bench` extra, and the data folder that the benchmarks use."""
