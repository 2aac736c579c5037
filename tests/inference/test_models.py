"""Fetching models, from a hub that the test runs on this computer."""

import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from annotator.cli.main import run
from annotator.errors import AnnotatorError, Cancelled
from annotator.inference.fetching import install
from annotator.inference.models import MODELS, ModelFile
from annotator.transcription.choosing import choose

CONTENT = bytes(range(256)) * 4000
FILE = ModelFile("onnx/model.onnx", len(CONTENT), hashlib.sha256(CONTENT).hexdigest())
MODEL = replace(MODELS["tiny"], name="test", repository="lab/test", files=(FILE,), convert=None)


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        server, wanted = self.server, self.headers.get("Range")
        server.requests.append((self.path, wanted))
        start = int(wanted[6:-1]) if wanted and server.ranges else 0
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(server.content) - start))
        self.end_headers()
        self.wfile.write(server.content[start : server.breaks_at])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    server = HTTPServer(("127.0.0.1", 0), Hub)
    server.requests, server.content, server.breaks_at, server.ranges = [], CONTENT, None, True
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("ANNOTATOR_MODELS", str(tmp_path / "models"))
    monkeypatch.setitem(MODELS, "test", MODEL)
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    yield server
    server.shutdown()
    server.server_close()
    thread.join()


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_download_goes_on_where_it_stopped(hub, ranges):
    hub.breaks_at, hub.ranges = 300_000, ranges
    with pytest.raises(AnnotatorError, match="goes on where it stopped"):
        install(MODEL)
    assert not MODEL.is_installed
    hub.breaks_at, reports = None, []
    folder = install(MODEL, progress=lambda *report: reports.append(report))
    assert hub.requests[1] == (f"/lab/test/resolve/{MODEL.revision}/{FILE.path}", "bytes=300000-")
    assert (folder / "model.onnx").read_bytes() == CONTENT
    assert not MODEL.download_folder.exists()
    assert "1 MB" in reports[0][1] and 0.2 < reports[0][0] < reports[-1][0]


def test_cancelling_keeps_what_has_arrived(hub):
    def cancel(fraction, step):
        if fraction > 0.1:
            raise Cancelled

    with pytest.raises(Cancelled):
        install(MODEL, progress=cancel)
    install(MODEL)
    assert [wanted is None for _, wanted in hub.requests] == [True, False]


@pytest.mark.parametrize("content", [CONTENT[::-1], b"<html>Sign in to this network</html>"])
def test_a_file_that_is_not_the_publishers_is_deleted(hub, content):
    hub.content = content
    with pytest.raises(AnnotatorError, match="arrived damaged"):
        install(MODEL)
    assert not MODEL.is_installed
    hub.content = CONTENT
    assert (install(MODEL) / "model.onnx").read_bytes() == CONTENT


def test_a_folder_serves_without_a_network(hub, tmp_path, monkeypatch):
    stick = tmp_path / "stick"
    stick.mkdir()
    with pytest.raises(AnnotatorError, match=r"lacks model\.onnx"):
        install(MODEL, stick)
    (stick / "model.onnx").write_bytes(CONTENT[1:])
    with pytest.raises(AnnotatorError, match="damaged"):
        install(MODEL, stick)
    (stick / "model.onnx").write_bytes(CONTENT)
    first = install(MODEL, stick)
    monkeypatch.setenv("ANNOTATOR_MODELS", str(tmp_path / "second computer"))
    assert (install(MODEL, first.parent) / "model.onnx").read_bytes() == CONTENT
    MODEL.remove()
    (first / "model.onnx").write_bytes(CONTENT[:-1])
    with pytest.raises(AnnotatorError, match="damaged"):
        install(MODEL, first)
    assert not hub.requests and not MODEL.is_installed


def test_the_command_lists_gets_and_removes(hub, capsys):
    def here():
        assert run(["models"], None) == 0
        return next(x.split()[3] for x in capsys.readouterr().out.splitlines() if x[:4] == "test")

    assert here() == "no" and not hub.requests
    assert run(["models", "get", "test"], None) == 0 and here() == "yes"
    assert run(["models", "remove", "test"], None) == 0 and here() == "no"
    assert run(["models", "get", "huge"], None) == 1
    assert "tiny, base, small, turbo" in capsys.readouterr().err


def test_transcribing_never_downloads(hub, tmp_path):
    with pytest.raises(AnnotatorError, match=r"969 MB.*annotator models get small"):
        choose()
    with pytest.raises(AnnotatorError, match="holds no Whisper model"):
        choose(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"half a file")
    with pytest.raises(AnnotatorError, match=r"lacks config\.json"):
        choose(tmp_path)
    assert not hub.requests
