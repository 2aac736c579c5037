"""The feature tables: measuring them on all cores, and writing them."""
