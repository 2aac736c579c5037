"""A person's edits: an annotation in, an annotation out.

An edit of a segment's timing or speaker makes it checked. Typing its text does not, and an edit of
a whole lane only locks its segments, since nobody listened to them. Speech that an edit takes from
a tier is remembered there as rejected, until speech is put back.
"""
