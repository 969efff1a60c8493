"""Answer keys, worksheets and the marking of hand-worked answers."""
