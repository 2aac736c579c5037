"""The window's frame: actions, menus, bars and messages, and opening and saving a session."""
