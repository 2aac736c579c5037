"""Counts and users' own words, as the window writes them."""

import html


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shortened(text: str, most: int) -> str:
    """On one line."""
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"


def isolated(name: str) -> str:
    """A name that keeps its own direction inside a sentence, and leaves the sentence's alone."""
    return name if name.isascii() else f"\u2068{name}\u2069"


def tooltip(text: str) -> str:
    """Qt reads a tooltip as markup if it looks like any, so it is always given markup."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>"
