import shutil
import subprocess

import pytest

from annotator.model.annotation import Annotation, Kind, Segment, Tier


@pytest.fixture
def praat(tmp_path):
    """Runs a script in real Praat, in the test's folder, and returns what it printed."""
    if not shutil.which("praat"):
        pytest.skip("Praat is not installed")

    def run(script):
        path = tmp_path / "script.praat"
        path.write_text(script, encoding="utf-8")
        command = ["praat", "--no-pref-files", "--no-plugins", "--utf8", "--run", str(path)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def every_kind():
    return Annotation(
        20.0,
        (
            Tier("Dr. Müller", segments=(Segment(0.0000625, 2.0), Segment(2.0, 3.5, 'a "b"\nc'))),
            Tier("מטופלת", segments=(Segment(3.0, 6.0, "=1+1"), Segment(9.0, 20.0, "שלום 😀"))),
            Tier("Quiet one"),
            Tier("Unassigned", Kind.UNASSIGNED, (Segment(7.0, 8.0),)),
            Tier("Alliance", Kind.CODES, (Segment(1.0, 4.0, "rupture"),)),
            Tier("Notes", Kind.NOTES, (Segment(5.0, 5.5, "door; 'x', <b>"),)),
            Tier("Excluded", Kind.EXCLUDED, (Segment(15.0, 16.0), Segment(17.0, 18.0, "phone"))),
            Tier("words", Kind.OTHER, (Segment(0.5, 0.75, "so"),)),
            Tier("beats", Kind.POINTS, (Segment(1.0, 1.0, "H*"), Segment(2.0, 2.0))),
        ),
    )
