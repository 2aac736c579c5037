"""Where each action appears: the menu bar and the timeline's context menus, by the actions' ids."""

from collections.abc import Iterator

type Entries = tuple[str | Menu | None, ...]
"""Each is an action's id, a family such as `speakers.assign.*`, a submenu, or None for a line."""


class Menu:
    def __init__(self, title: str, *entries: str | Menu | None) -> None:
        self.title = title
        self.entries: Entries = entries

    def references(self) -> Iterator[tuple[Menu, str]]:
        """Yield each id and family in order, with the menu or submenu that lists it."""
        for entry in self.entries:
            if isinstance(entry, Menu):
                yield from entry.references()
            elif entry:
                yield self, entry


RECENT_MENU = Menu("Open Recent", "file.recent.*", None, "file.forget_recent")
EXPORT_MENU = Menu(
    "Export",
    *("export.textgrid", "export.eaf", "export.rttm", "export.csv", "export.txt", None),
    *("export.transcript.*", None),
    *("export.tables", "export.report", None),
    "export.tracks",
)
SWAP_MENU = Menu("Swap from the Cursor On", "speakers.swap.*")
MERGE_MENU = Menu("Merge Two Speakers", "speakers.merge.*")
SPEED_MENU = Menu("Speed", "play.speed.*", None, "play.slower", "play.faster")

_CORRECTING = (
    *("edit.add_segment", "edit.check", "edit.uncheck", "edit.merge", "edit.merge_back"),
    *("edit.delete", "edit.split", "edit.add_boundary", None),
    *("edit.text", None),
)
_PLAYING = ("play.toggle", "play.view", "play.active_voice", "play.voice.*", None)
_LANES = ("speakers.add", "speakers.rename_lane", "speakers.remove_lane", SWAP_MENU, MERGE_MENU)

MENU_BAR = (
    Menu(
        "&File",
        *("file.open", RECENT_MENU, "file.open_blind", "file.open_demo", "file.open_study", None),
        *("file.rearrange", "file.import", None),
        *("video.attach", "video.remove", None),
        *(EXPORT_MENU, "share.clip", "share.copy", None),
        *("file.save", "file.save_as", None),
        *("file.close", "file.quit"),
    ),
    Menu(
        "&Edit",
        *("edit.undo", "edit.redo", None),
        *_CORRECTING,
        *("edit.start_earlier", "edit.start_later", "edit.end_earlier", "edit.end_later"),
    ),
    Menu(
        "&Select",
        *("review.start", "review.skip", "review.back", None),
        *("select.previous", "select.next", "select.lane_above", "select.lane_below", None),
        *("select.also_previous", "select.also_next", "select.all", None),
        *("select.cursor_earlier", "select.cursor_later", None),
        *("select.find", "select.find_again", None),
        "select.escape",
    ),
    Menu(
        "Spea&kers",
        *("speakers.name", None),
        *("speakers.assign.*", None),
        *(Menu("Add the Selection To", "speakers.also.*"), None),
        *(*_LANES, None),
        *("speakers.diarize", "speakers.empty_lanes", "speakers.settings"),
    ),
    Menu(
        "&Transcript",
        *("transcript.make", "transcript.again", "transcript.lay", None),
        *("transcript.show", "transcript.find", "transcript.find_again", None),
        *("transcript.correct", "transcript.split", "transcript.copy"),
    ),
    Menu(
        "&Codes",
        *("codes.show", "codes.rate", "codes.previous_turn", "codes.next_turn", None),
        *(Menu("Code As", "codes.apply.*"), Menu("Intensity", "codes.intensity.*")),
        *(Menu("Rate or Choose", "codes.number.*"), None),
        *("codes.codebook", "codes.load", "codes.example", None),
        *("codes.coder", "codes.finished", "codes.add_coder", "codes.agreement", None),
        *("codes.note", "codes.exclude"),
    ),
    Menu(
        "&Play",
        *_PLAYING,
        *("play.back", "play.go_to", None),
        *("video.previous_frame", "video.next_frame", None),
        *("play.loop", "play.follow", "play.even_levels", None),
        *(SPEED_MENU, Menu("Listen To", "play.channel.*")),
    ),
    Menu(
        "&View",
        *("view.zoom_in", "view.zoom_out", "view.zoom_selection", "view.all", "view.back", None),
        *("view.page_back", "view.page_forward", "view.start", "view.end", None),
        *("view.spectrogram", "view.probabilities", "view.every_channel", None),
        *("view.enlarge", "view.side_panel", None),
        *("video.show", "video.enlarge", "video.detach", "video.next_camera", None),
        *(Menu("Look", "view.look.*"), "view.study", None),
        *("view.next_area", "view.previous_area"),
    ),
    Menu(
        "&Analyse",
        *("plots.show", "plots.settings", "export.methods", None),
        *("compare.file", "compare.automatic", "compare.stop", "compare.folders", None),
        *("compare.next", "compare.previous", "compare.adopt_reference", "compare.adopt_other"),
    ),
    Menu("&Help", "help.guide", "help.keys", None, "help.about"),
)

SELECTION_MENU: Entries = (
    *_PLAYING,
    *("share.clip", None),
    *("speakers.assign.*", None),
    *_CORRECTING,
    *("codes.note", "codes.exclude", None),
    *("codes.apply.*", SWAP_MENU),
)
HEADING_MENU: Entries = ("speakers.name", None, *_LANES)
