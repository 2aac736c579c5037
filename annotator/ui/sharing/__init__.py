"""Clips for supervision, and copies to pass on."""
