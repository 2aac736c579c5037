"""A person's pass over an automatic result: naming the speakers, and checking the segments."""
