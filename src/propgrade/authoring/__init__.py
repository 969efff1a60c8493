"""What an exercise author writes with."""
