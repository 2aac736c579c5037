"""How far two annotations agree."""
