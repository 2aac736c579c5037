"""The timeline: its rows, the list of its segments, and correcting them by pointer and keys."""
