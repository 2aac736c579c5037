"""Marking what happens in a session: codes, notes and excluded time."""
