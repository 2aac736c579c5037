"""Where the work on a recording is kept: identifying it, locating it and saving it."""
