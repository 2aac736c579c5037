"""Putting several files on one clock: consecutive parts, second recorders and call tracks."""
