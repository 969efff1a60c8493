"""Grading a whole class, from what was handed in to what is handed back."""
