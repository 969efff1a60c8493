"""Reading a course: its exercises, their checks and their model solutions."""
