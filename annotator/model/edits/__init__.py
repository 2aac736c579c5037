"""A person's edits: an annotation in, an annotation out.

Every segment that an edit touches becomes checked, except the doubtful ones of a whole lane that
changes hands. Speech that it takes from a tier is remembered there as rejected, until speech is put
back.
"""
