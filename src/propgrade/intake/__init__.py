"""From whatever was handed in to one submission a student."""
