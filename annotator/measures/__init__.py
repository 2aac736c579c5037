"""What researchers compute from a recording and its annotation: voice, turns and entrainment."""
