"""Coding and rating: the Codes tab and menu. The dialogs load when first used."""

from functools import partial
from pathlib import Path

from annotator.ui.coding import marking
from annotator.ui.coding.codebook import CodebookKeeper
from annotator.ui.coding.coder import Coder
from annotator.ui.coding.consensus import ConsensusWalk
from annotator.ui.coding.panel import CodesPanel
from annotator.ui.coding.rating import Rater
from annotator.ui.shell.actions import Action
from annotator.ui.shell.window import Window


def install(window: Window) -> None:
    workspace = window.workspace
    coder, keeper = Coder(window), CodebookKeeper(window)
    walk, rater = ConsensusWalk(window, coder), Rater(window, coder)
    marker = marking.Marker(window, coder)
    tab = window.add_panel(
        "Codes", lambda: CodesPanel(window, coder, marker, rater, walk), offered=True
    )

    def show(*, ratings: bool) -> None:
        window.show_panel(tab)
        panel = tab.built()
        assert isinstance(panel, CodesPanel)
        panel.choose(ratings=ratings)

    def show_agreement() -> None:
        from annotator.ui.coding import agreement

        agreement.show_for_session(window, coder, walk)

    walk.changed.connect(lambda: show(ratings=False) if walk.active else None)
    window.commands.add(
        Action("codes.show", "Show the Codes", partial(show, ratings=False)),
        Action("codes.rate", "Show the Ratings", partial(show, ratings=True)),
        Action("codes.codebook", "Edit the Codebook…", keeper.edit),
        Action("codes.load", "Load a Codebook…", keeper.load),
        Action(
            "codes.example",
            "Start from the Example Codebook",
            keeper.use_example,
            (),
            keeper.is_empty,
        ),
        Action("codes.coder", "Who Is Coding?…", coder.ask, needs_recording=False),
        Action(
            "codes.finished",
            "I Have Finished This Session",
            coder.toggle_finished,
            enabled=lambda: window.saver.has_coders,
            checked=lambda: bool(workspace.annotation.finished),
        ),
        Action(
            "codes.add_coder",
            "Add Another Coder's File…",
            coder.add_files,
            (),
            lambda: window.saver.has_coders,
        ),
        Action(
            "codes.agreement",
            "Agreement Between Coders…",
            show_agreement,
            (),
            lambda: window.saver.has_coders,
        ),
    )
    marking.add_marks(window)

    def numbers_are_free() -> bool:
        """Tell whether a panel wants the numbers, and no selected code takes its intensity."""
        return workspace.numbers_taken and not workspace.selection.is_codes(workspace.annotation)

    def press(digit: int) -> None:
        (walk if walk.active else rater).press(digit)

    window.commands.set_family(
        "codes.number.*",
        [
            Action(f"codes.number.{n}", str(n), partial(press, n), (str(n),), numbers_are_free)
            for n in range(10)
        ],
    )


def show_study_agreement(window: Window, folder: Path) -> None:
    from annotator.ui.coding.agreement import AgreementDialog

    AgreementDialog(window, folder).show()


def edit_codebook(window: Window, folder: Path) -> None:
    """Edit the codebook of the study in a folder, with or without a recording open."""
    keeper = window.findChild(CodebookKeeper)
    assert keeper
    keeper.edit(folder)
