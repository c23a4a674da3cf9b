"""`data get` against a loopback stand-in for GitHub and the hub."""

import hashlib
import json
import os
import pickle
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

from deadpan.cli.main import main
from deadpan.data.dataset import load_dataset
from tests.support.corpora import clips_archive, hub_shards, transcripts

COMMIT = "a" * 40
GITHUB = {
    "sarcasm_data.json": transcripts(),
    "split_indices.p": pickle.dumps([([0], [1]), ([1], [0])]),
    "extract_all": b"['862902619928506370', 'dog', 'sky', 'red', 'sun', 'hat']\n",
}
HUB = {
    "MUStARD": {"mmsd_raw_data.zip": clips_archive(), "README.md": b"unwanted"},
    "MMSD2.0": {**hub_shards(), "mmsd-v1/train-00000-of-00001.parquet": b"unwanted"},
}


class StandIn(BaseHTTPRequestHandler):
    def content(self):
        match unquote(urlsplit(self.path).path).split("/")[1:]:
            case ["github", *_, name]:
                return GITHUB.get(name)
            case ["datasets", _, name, "resolve", _, *path]:
                return HUB[name].get("/".join(path))
            case ["api", "datasets", _, name, "tree", *_]:
                entries = [
                    {"type": "file", "path": path, "size": len(data), "oid": self.digest(data)}
                    for path, data in HUB[name].items()
                ]
                return json.dumps(entries).encode()
            case ["api", "datasets", owner, name, *_]:
                siblings = [{"rfilename": path} for path in HUB[name]]
                info = {"id": f"{owner}/{name}", "sha": COMMIT, "siblings": siblings}
                return json.dumps(info).encode()

    def digest(self, content):
        return hashlib.sha1(content).hexdigest()

    def do_HEAD(self):
        self.server.requests.append(self.path)
        content = self.content()
        self.send_response(404 if content is None else 200)
        self.send_header("Content-Length", str(len(content or b"")))
        self.send_header("ETag", self.digest(content or b""))
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write((self.content() or b"")[: self.server.cut_at])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.requests, server.cut_at = [], None
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("DEADPAN_GITHUB_ENDPOINT", f"{address}/github")
        monkeypatch.setenv("HF_ENDPOINT", address)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("DEADPAN_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def get(name):
    """In a process of its own, because the hub's client reads its address once."""
    environment = {key: value for key, value in os.environ.items() if key != "HF_HUB_OFFLINE"}
    command = [sys.executable, "-m", "deadpan", "data", "get", name]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_mustard_is_fetched_once_and_unpacked(server):
    data = get("mustard")
    requests = len(server.requests)
    dataset = load_dataset("mustard")
    assert data == f"mustard:{dataset.folder}"
    assert dataset.samples[0].video.read_bytes() == b"utterance"
    assert len(dataset.protocols["dependent"]) == 2
    assert len(server.requests) == requests
    assert not list(dataset.folder.rglob("__MACOSX"))


@pytest.mark.filterwarnings("ignore:.*MMSD2.0 has 19,816")
def test_mmsd2_takes_one_config_and_the_tags(server):
    (post,) = load_dataset(get("mmsd2")).splits["train"]
    assert (post.tags[0], post.image.read_bytes()) == ("dog", b"train")
    assert not [path for path in server.requests if "mmsd-v1" in path]


def test_a_cut_download_leaves_nothing_and_the_same_command_finishes_it(server, tmp_path, capsys):
    command = ["data", "get", "mustard", "--text-only", "-o", str(tmp_path / "corpus"), "--json"]
    server.cut_at = 10
    assert main(command) == 1
    assert "could not download" in capsys.readouterr().err
    assert not list((tmp_path / "corpus").glob("*.json"))
    server.cut_at = None
    assert main(command) == 0
    assert json.loads(capsys.readouterr().out)["splits"] == {"all": 2}


def test_an_unknown_corpus_lists_the_known(capsys):
    assert main(["data", "get", "mystery"]) == 2
    assert "mmsd, mmsd2, mustard, mustard++" in capsys.readouterr().err
