"""The figures that the manual gives, beside peers. Run each with ``python -m benchmarks.NAME``."""
