"""Reading audio and video files: a reader for each family of formats."""
