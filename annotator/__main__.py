"""The `annotator` program: a command if one is named, and otherwise the window."""

import multiprocessing
import sys

from annotator.cli.main import run


def open_window(paths: list[str]) -> int:
    """Show the window on these files, or on the demo for `["demo"]`, until it is closed."""
    from annotator.ui.system_libraries import require_window_libraries

    require_window_libraries()  # before Qt loads, since it aborts where one is missing
    from annotator.ui.application import start

    app, _window = start(paths)
    return app.exec()


def main() -> None:
    multiprocessing.freeze_support()
    sys.exit(run(sys.argv[1:], open_window))


if __name__ == "__main__":
    main()
