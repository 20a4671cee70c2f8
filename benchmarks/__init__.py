"""Measurements. docs/measurements.md has the results."""
