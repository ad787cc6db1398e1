"""Real processes and databases, which benchmarks and tests both start."""
