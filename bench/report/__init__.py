"""Builds the peers, runs the benchmarks, and writes their figures into docs/performance.md."""
