"""Deciding what the tiers of an annotation file mean."""
