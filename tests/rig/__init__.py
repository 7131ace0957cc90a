"""Real servers and processes for tests and benchmarks, each on a free loopback port of its own."""
