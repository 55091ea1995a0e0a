"""Each fast path beside its peer, in one run: ``python -m benchmarks``."""
