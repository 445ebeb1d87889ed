"""Downloads, against a server that the test starts on loopback."""

from functools import partial
from hashlib import sha256
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from causaltoolkit import DataError
from causaltoolkit.bench import downloads, suites
from causaltoolkit.bench.command import main
from causaltoolkit.bench.suite import load_suite
from causaltoolkit.bench.suites.real_world import RIVER_FILES

CONTENT = b"the published bytes"
NAME = RIVER_FILES["Kempten"]


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The one file on the server. Every name in the catalogue points to it."""
    root = tmp_path / "server"
    root.mkdir()
    (root / "file").write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)) as server:
        entry = {"url": f"http://127.0.0.1:{server.server_port}/file", "sha256": sha256(CONTENT).hexdigest()}
        local = dict.fromkeys(downloads.catalogue(), entry)
        monkeypatch.setattr(downloads, "catalogue", lambda: local)
        monkeypatch.setenv("CAUSALTOOLKIT_DATA", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield root / "file"
        server.shutdown()


def test_files_are_fetched_only_when_asked_and_only_once(served, tmp_path):
    arguments = ["--suite", "real_world", "--only", "rivers", "--tables-only", "--out", str(tmp_path / "out")]
    assert main(arguments) == 0
    assert not downloads.data_folder().exists()
    assert main([*arguments, "--download"]) == 0
    assert downloads.absent(downloads.catalogue()) == [
        name for name in downloads.catalogue() if name not in RIVER_FILES.values()
    ]
    served.unlink()
    assert main([*arguments, "--download"]) == 0
    assert downloads.public_file(NAME).read_bytes() == CONTENT


def test_a_download_that_fails_its_hash_is_not_kept(served):
    served.write_bytes(b"something else")
    with pytest.raises(DataError, match="hash"):
        downloads.download([NAME])
    assert not [path for path in downloads.data_folder().rglob("*") if path.is_file()]


def test_a_file_that_the_server_lacks_is_named(served):
    served.unlink()
    with pytest.raises(DataError, match=f"Cannot download {NAME}"):
        downloads.download([NAME])


def test_a_file_changed_on_disk_is_refused(served):
    downloads.download([NAME])
    downloads.public_file(NAME).write_bytes(b"edited")
    with pytest.raises(DataError, match="hash differs"):
        downloads.public_file(NAME)


def test_the_catalogue_lists_exactly_the_files_that_the_suites_read():
    public = set(suites.NAMES) - {"measured", "measured_networks"}
    needed = {file for name in public for data in load_suite(name).data_sets() for file in data.files}
    assert needed == set(downloads.catalogue())
