"""Deciding, outside the worker, whether a submission obeys the laws."""
