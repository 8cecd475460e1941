"""Timings and long reproductions. Run each as ``python -m benchmarks.NAME``.

Each writes its tables into docs/measurements.md, and exits with 1 if it misses a target.
"""
