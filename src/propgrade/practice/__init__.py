"""What a student's own runs share, in pytest and in a notebook."""
