"""The recording check: which channels are usable, and what will hurt the result."""
