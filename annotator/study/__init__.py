"""A whole study: finding its recordings, working through them, and stacking their tables."""
