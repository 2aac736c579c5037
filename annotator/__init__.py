"""Who spoke when in a therapy session. The names of `annotator.api` are available here."""

from importlib import import_module
from typing import TYPE_CHECKING

from annotator.version import VERSION as __version__  # noqa: F401

if TYPE_CHECKING:
    from annotator.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """Loads the API on first use, so that the command line starts at once."""
        if name == "__all__" or not name.startswith("_"):
            api = import_module("annotator.api")
            if name == "__all__" or name in api.__all__:
                return getattr(api, name)
        raise AttributeError(f"module 'annotator' has no attribute {name!r}")

    def __dir__() -> list[str]:
        """Lets a notebook complete the API's names, and none of the modules behind them."""
        return [*__getattr__("__all__"), "__version__"]
