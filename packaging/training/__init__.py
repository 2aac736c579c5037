"""Training the networks in resources/models/. docs/diarization.md has the commands."""
