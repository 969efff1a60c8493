"""What grading found, as plain data."""
