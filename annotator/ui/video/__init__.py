"""The picture of a video: its pane, the keys that step by frame, and attaching a camera."""
