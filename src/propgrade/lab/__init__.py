"""Serving an exercise's lab, and the pieces of a page that every lab may use."""
