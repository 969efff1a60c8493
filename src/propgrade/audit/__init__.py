"""Measuring how well an exercise grades."""
