import csv
import gzip
import http.client
import io
import json
import mimetypes
import tempfile
import threading
from base64 import b64encode, encodebytes, urlsafe_b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from unittest.mock import ANY

import httpx
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from pytest import approx
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from deadpan import Prediction
from deadpan.apps.score.shards import score_samples
from deadpan.apps.web.common import is_loopback
from deadpan.apps.web.prediction import create_app
from deadpan.apps.web.prediction.batching import choose_batch
from deadpan.apps.web.prediction.tables import TakingTurns
from deadpan.backends.onnx import by_turns
from deadpan.choosing import load_predictor
from deadpan.cli.main import main
from deadpan.errors import DeadpanError
from deadpan.io.tables import read_table, write_table
from tests.support import tiny
from tests.support.scripted_detector import feeling_detector, red_corner, scripted_detector, sigmoid
from tests.support.server import serving, wait_until


@contextmanager
def connect(detectors, **options):
    with serving(create_app(detectors, **options)) as address, client_of(address) as client:
        yield client


def client_of(address):
    return httpx.Client(base_url=address, timeout=60, trust_env=False, verify=False)


@pytest.fixture(scope="module")
def client():
    with connect(scripted_detector()) as client:
        yield client


def predict(client, body):
    return client.post("/v1/predict", json=body)


def in_hand(client):
    lines = client.get("/metrics").text.splitlines()
    return next(float(line.split()[1]) for line in lines if line.startswith("deadpan_queue_items"))


def test_an_item_and_a_list(client):
    named = {"detector": "dmmd", "fingerprint": scripted_detector().fingerprint}
    assert client.get("/healthz").json() == {"status": "ok"} | named
    expected = {"sarcastic": True, "probability": approx(sigmoid(3)), "modalities": ["text"]}
    expected |= named
    assert predict(client, {"text": "love"}).json() == expected
    turns = ["great", {"speaker": "Ana", "text": "report"}]
    first, bad, last = predict(client, [{"text": "love"}, {}, {"context": turns}]).json()
    assert (first, last["probability"]) == (expected, approx(sigmoid(-1)))
    assert "nothing to judge" in bad["error"]
    assert predict(client, []).json() == []


@pytest.mark.parametrize(
    "encode",
    [b64encode, encodebytes, urlsafe_b64encode, lambda b: b"data:image/png;base64," + b64encode(b)],
)
def test_media_in_base64(client, encode):
    answer = predict(client, {"image": encode(red_corner()).decode()}).json()
    assert answer["probability"] == approx(sigmoid(0.25))


@pytest.mark.parametrize("context", [["great", "love"], "great\nlove", '["great", "love"]'])
def test_multipart(client, context):
    data, files = {"text": "report", "context": context}, {"image": ("a.png", red_corner())}
    answer = client.post("/v1/predict", data=data, files=files).json()
    assert answer["probability"] == approx(sigmoid(-2 + 4 + 0.25))


@pytest.mark.parametrize("body", ["text=love", '{"text": "love"}'])
def test_what_curl_sends_by_default(client, body):
    headers = {"content-type": "application/x-www-form-urlencoded"}
    answer = client.post("/v1/predict", content=body, headers=headers).json()
    assert answer["probability"] == approx(sigmoid(3))


def test_explain(client):
    answer = client.post("/v1/explain", json={"text": "LOVE this", "tags": ["storm"]}).json()
    assert answer["words"] == [{"text": "LOVE", "weight": 3}, {"text": "this", "weight": 0}]
    assert [share["share"] for share in answer["shares"]] == [3.5, 2]
    good, bad = client.post("/v1/explain", json=[{"text": "love"}, {"text": ""}]).json()
    assert good["words"] and bad["error"]


@pytest.mark.parametrize("route", ["/v1/predict", "/v1/explain"])
def test_a_malformed_item_gets_an_error_in_its_place(client, route):
    bad = [5, None, {"text": 5, "id": 7}, {"txt": "a"}, {"image": "?"}, {"id": [1]}]
    first, *errors, last = client.post(
        route, json=[{"text": "love"}, *bad, {"text": "report"}]
    ).json()
    assert [first["probability"], last["probability"]] == approx([sigmoid(3), sigmoid(-2)])
    assert errors == [{"error": ANY} | ({"id": 7} if n == 2 else {}) for n in range(6)]
    assert "no such field" in errors[3]["error"]


def test_replies_and_their_schema_hold_the_sentiment_the_own_words_and_the_reason():
    with connect(feeling_detector()) as client:
        schemas = client.get("/openapi.json").json()["components"]["schemas"]
        items = [{"text": "love\x1b[0m it"}, {"text": "love", "language": "it"}]
        for route, name in (("/v1/predict", "Prediction"), ("/v1/explain", "Explanation")):
            judged, foreign = client.post(route, json=items).json()
            assert (judged["sentiment"], judged["own_words"]) == ("negative", "love it")
            assert judged["sentiment_score"] == approx(0.1 - 0.7)
            assert foreign == {"error": ANY, "reason": "unsupported_language", "language": "it"}
            assert judged.keys() <= schemas[name]["properties"].keys()
    assert foreign.keys() <= schemas["Error"]["properties"].keys()
    undescribed = Prediction.__dataclass_fields__.keys() - schemas["Prediction"]["properties"]
    assert undescribed == {"log_odds", "reason"}


def test_no_path_or_address_is_read(client, tmp_path):
    (picture := tmp_path / "picture.png").write_bytes(red_corner())
    for name in (str(picture), picture.as_uri(), f"{client.base_url}/healthz"):
        for field in ("image", "audio", "video"):
            for send in ({"json": {field: name}}, {"files": {field: (None, name)}}):
                response = client.post("/v1/predict", **send)
                assert response.status_code == 422
                assert "never read" in response.json()["error"]


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b"", 400, "not JSON"),
        (b'{"text": "\xff"}', 400, "not JSON"),
        (b'"love"', 422, "send an object"),
        (b'{"text": 5}', 422, "text: Input should be"),
        (b'{"text": "a", "language": "??"}', 422, "ISO 639-1"),
        (b'{"txt": "a"}', 422, "txt: no such field"),
        (b'{"\\ud83d": "a"}', 422, ""),
        (b'{"image": "aGVsbG8="}', 422, "not a picture"),
        (b"[" * 65 + b"]" * 65, 413, "DEADPAN_MAX_JSON_DEPTH"),
        (json.dumps([{"text": "a"}] * 257), 413, "256 items"),
        (json.dumps([{}] * 300_000), 413, "too many JSON values"),
        (json.dumps({"text": "a" * 100_001}), 413, "100,000 characters"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_bodies(client, body, status, message):
    response = client.post("/v1/predict", content=body)
    assert response.status_code == status
    assert message in response.json()["error"]


def test_a_large_body_is_refused_before_it_is_sent(client, monkeypatch):
    connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port, timeout=30)
    connection.request("POST", "/v1/predict", headers={"Content-Length": "101000000"})
    response = connection.getresponse()
    assert response.status == 413 and b"DEADPAN_MAX_REQUEST_MB" in response.read()
    connection.close()
    monkeypatch.setenv("DEADPAN_MAX_REQUEST_MB", "0.1")
    assert client.post("/v1/predict", content=iter([b" " * 60_000] * 3)).status_code == 413


def test_waiting_requests_share_a_batch_and_overload_gets_503():
    detector = scripted_detector()
    with connect(detector, queue=6) as client, ThreadPoolExecutor(6) as pool:
        detector.backend.running.clear()
        texts = [f"{word} {n}" for n, word in enumerate(["love", "report", "great"] * 2)]
        pending = [pool.submit(predict, client, {"text": text}) for text in texts]
        wait_until(lambda: in_hand(client) == 6)
        refused = predict(client, {"text": "love"})
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
        assert client.get("/healthz").status_code == 200
        detector.backend.calls.clear()
        detector.backend.running.set()
        found = [answer.result().json()["probability"] for answer in pending]
        assert found == approx([sigmoid(3), sigmoid(-2), sigmoid(1)] * 2)
        assert len(detector.backend.calls) < 5
        assert in_hand(client) == 0
        assert predict(client, [{"text": "love"}] * 7).status_code == 200
        assert 'requests_total{path="/v1/predict",status="503"} 1.0' in client.get("/metrics").text


def test_a_small_request_passes_the_rest_of_a_large_one():
    detector = scripted_detector()
    with connect(detector) as client, ThreadPoolExecutor(2) as pool:
        detector.backend.running.clear()
        detector.backend.calls.clear()
        pool.submit(predict, client, [{"text": f"{n} " * 90} for n in range(100, 356)])
        wait_until(lambda: len(detector.backend.calls) == 2)
        pool.submit(predict, client, {"text": "love"})
        wait_until(lambda: in_hand(client) == 257)
        detector.backend.running.set()
    words = [len(call[0]["text"]["worth"]) for call in detector.backend.calls]
    assert words[words.index(1) :].count(90) > 5


def test_long_texts_stall_no_short_one_and_are_dropped_with_their_client(monkeypatch):
    detector, long_ones, release = scripted_detector(), [], threading.Event()
    judge = detector.judge

    def slow_on_long_texts(samples, cache=False):
        long_ones.extend(found := [sample for sample in samples if len(sample.text) > 1000])
        assert not found or release.wait(60)
        return judge(samples)

    monkeypatch.setattr(detector, "judge", slow_on_long_texts)
    with connect(detector) as client:
        url = client.base_url
        with closing(http.client.HTTPConnection(url.host, url.port)) as leaving:
            leaving.request("POST", "/v1/predict", json.dumps([{"text": "day " * 12_500}] * 12))
            wait_until(lambda: long_ones)
            assert predict(client, {"text": "love"}).json()["probability"] == approx(sigmoid(3))
        wait_until(lambda: in_hand(client) == 0)
        release.set()
        assert predict(client, {"text": "day " * 1000}).is_success
    assert [len(sample.text) for sample in long_ones] == [50_000, 4000]


def test_the_cores_are_shared_between_a_long_call_and_a_short_one():
    done, submitted = [], threading.Event()

    def work(part):
        assert submitted.wait(60)
        done.append(part)
        return part

    def short_call():
        yield "short"
        submitted.set()

    def long_call():
        for part in range(50):
            yield part
            if part == 1:
                started.set()

    started = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        long_result = pool.submit(by_turns, work, long_call(), 1)
        assert started.wait(60) and by_turns(work, short_call(), 1) == ["short"]
    assert long_result.result() == list(range(50)) and done.index("short") <= 3


def test_tables_take_turns(monkeypatch):
    shards, both_wait = [], threading.Event()

    def noted(predictor, samples):
        shards.append(samples[0].text[0])
        assert both_wait.wait(60)
        return score_samples(predictor, samples)

    def submit(turns, predictor, samples, submit=TakingTurns.submit):
        pending = submit(turns, predictor, samples)
        if samples[0].text[0] == "b":
            both_wait.set()
        return pending

    monkeypatch.setattr("deadpan.apps.web.prediction.tables.score_samples", noted)
    monkeypatch.setattr(TakingTurns, "submit", submit)
    with connect(scripted_detector()) as client, ThreadPoolExecutor(2) as pool:
        for table in ("text\n" + "a day\n" * 1200, "text\nb day\n"):
            pool.submit(client.post, "/v1/score", files={"table": ("t.csv", table)})
            wait_until(lambda: shards)
    assert shards == ["a", "b", "a", "a"]


def test_one_samples_fault_spares_the_rest_of_its_batch():
    detector = scripted_detector()
    with connect(detector) as client, ThreadPoolExecutor(3) as pool:
        detector.backend.running.clear()
        pending = []
        for text in ("day", "report " * 7, "love " * 9):
            pending.append(pool.submit(predict, client, {"text": text}))
            wait_until(lambda: in_hand(client) == len(pending))
        detector.backend.running.set()
        assert [answer.result().status_code for answer in pending] == [200, 500, 200]


def test_a_batch_holds_the_oldest_and_those_of_like_length():
    assert choose_batch([50, 900, 45, 55, 910, 50], 32) == {0, 2, 3, 5}
    assert choose_batch([900, 50, 45, 910], 32) == {0, 3}
    assert choose_batch([50] * 40, 32) == set(range(32))


def test_shutdown_answers_what_was_accepted():
    detector = scripted_detector()
    with ThreadPoolExecutor(1) as pool:
        with serving(create_app(detector)) as address:
            client = client_of(address)
            detector.backend.running.clear()
            pending = pool.submit(predict, client, {"text": "love"})
            wait_until(lambda: in_hand(client) == 1)
            threading.Timer(0.5, detector.backend.running.set).start()
        assert pending.result().json()["probability"] == approx(sigmoid(3))


def test_the_api_key():
    with connect(scripted_detector(), api_key="scripted-key") as client:
        for path in ("/v1/predict", "/v1/explain", "/v1/score", "/page/explanation"):
            assert client.post(path, json={"text": "a"}).status_code == 401
        assert client.get("/metrics", headers={"X-API-Key": b"\xe9"}).status_code == 401
        assert client.get("/healthz").status_code == 200
        for headers in ({"Authorization": "Bearer scripted-key"}, {"X-API-Key": "scripted-key"}):
            assert client.post("/v1/predict", json={"text": "a"}, headers=headers).is_success


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "localhost.example"])
def test_other_addresses_need_a_key(host, capsys, monkeypatch):
    monkeypatch.setenv("DEADPAN_API_KEY", " ")
    monkeypatch.setattr("deadpan.apps.web.common.run_server", lambda *_: pytest.fail("it listened"))
    assert main(["serve", "--host", host]) == 2
    assert "needs an API key" in capsys.readouterr().err


def test_loopback_addresses():
    assert all(map(is_loopback, ["127.0.0.1", "127.0.0.2", "::1", "[::1]", "localhost"]))


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_a_table_comes_back_scored_and_its_paths_unread(client, tmp_path, suffix, monkeypatch):
    (picture := tmp_path / "picture.png").write_bytes(red_corner())
    rows = [{"id": "007", "body": "love", "image": str(picture)}, {"id": "8", "body": ""}]
    write_table(file := tmp_path / f"in.{suffix}", ["id", "body", "image"], rows)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    upload = {"table": (f"../posts.{suffix}", file.read_bytes())}
    response = client.post("/v1/score", files=upload, data={"text_column": "body"})
    assert f'"posts-scored.{suffix}"' in response.headers["content-disposition"]
    summary = {"rows": 2, "sarcastic": 1, "errors": 1, "ignored_columns": ["image"]}
    summary["first_errors"] = [ANY]
    assert json.loads(response.headers["deadpan-summary"]) == summary
    file.write_bytes(response.content)
    good, bad = (row.cells for row in read_table(file))
    assert (good["id"], float(good["sarcasm_probability"])) == ("007", approx(sigmoid(3)))
    assert bad["sarcasm_error"] in response.headers["deadpan-summary"]
    assert bad["sarcasm_error"].startswith(f"posts.{suffix}, row")

    error = client.post("/v1/score", files=upload, data={"text_column": "nope"}).json()["error"]
    assert error.startswith(f"posts.{suffix}: no column 'nope'")
    wait_until(lambda: not any(scratch.iterdir()))


def test_a_scored_table_does_not_record_its_pictures_as_turned_off(client):
    scored = client.post("/v1/score", files={"table": ("t.csv", "text,image\nlove,a.png\n")})
    (row,) = csv.DictReader(io.StringIO(scored.text))
    assert row["image"] == "a.png"
    assert "sarcasm_image_column" not in row


def test_a_packed_table_comes_back_in_its_inner_format(client):
    upload = {"table": ("p.jsonl.gz", gzip.compress(b'{"text": "love"}\n{"text": "day"}\n'))}
    response = client.post("/v1/score", files=upload)
    assert '"p-scored.jsonl"' in response.headers["content-disposition"]
    assert [json.loads(line)["text"] for line in response.text.splitlines()] == ["love", "day"]


def test_a_tables_language_is_taken_and_a_mistyped_field_refused(client, monkeypatch):
    languages = []

    def noted(predictor, samples):
        languages.extend(sample.language for sample in samples)
        return score_samples(predictor, samples)

    monkeypatch.setattr("deadpan.apps.web.prediction.tables.score_samples", noted)
    upload = {"table": ("t.csv", "text,body\nlove,day\n")}
    assert client.post("/v1/score", files=upload, data={"language": "de"}).is_success
    assert languages == ["de"]
    refused = client.post("/v1/score", files=upload, data={"column": "body"})
    assert (refused.status_code, "text_column" in refused.json()["error"]) == (422, True)


@pytest.mark.parametrize("route", ["/v1/predict", "/v1/explain"])
@pytest.mark.parametrize(
    ("error", "message"),
    [(ModuleNotFoundError(name="PIL"), ".[pictures]"), (DeadpanError("no weights"), "no weights")],
)
def test_what_the_server_lacks_fails_only_the_item_that_needs_it(
    route, error, message, monkeypatch
):
    def load_image(*_):
        raise error

    monkeypatch.setattr("tests.support.scripted_detector.load_image", load_image)
    picture = {"id": 7, "image": b64encode(red_corner()).decode()}
    with connect(scripted_detector()) as client:
        failed, judged = client.post(route, json=[picture, {"text": "love"}]).json()
        alone = client.post(route, json=picture)
    assert (failed["id"], message in failed["error"]) == (7, True)
    assert judged["probability"] == approx(sigmoid(3))
    assert (alone.status_code, alone.json()) == (500, failed)


def test_no_redirect_leaves_the_proxys_address():
    app = create_app(scripted_detector())
    with serving(app, "https://example.org/deadpan") as address, client_of(address) as client:
        assert client.get("/deadpan").headers["location"] == "/deadpan/"
        assert client.get("/deadpan/healthz/").status_code == 404


def test_concurrent_answers_equal_bulk_ones(tiny_detector, tiny_detector_folder):
    texts = [sample.text for sample in tiny.posts(48, seed=5)]
    expected = approx([p.probability for p in tiny_detector.predict_many(texts)], abs=1e-5)
    with (
        connect(load_predictor(str(tiny_detector_folder))) as client,
        ThreadPoolExecutor(16) as pool,
    ):
        answers = pool.map(lambda text: predict(client, {"text": text}).json(), texts)
        assert [answer["probability"] for answer in answers] == expected
        table = client.post("/v1/score", files={"table": ("a.csv", "\n".join(["text", *texts]))})
    rows = csv.DictReader(io.StringIO(table.text))
    assert [float(row["sarcasm_probability"]) for row in rows] == expected


@pytest.mark.parametrize("path", ["/v1/predict", "/v1/explain", "/v1/score"])
@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_schemathesis_finds_no_fault(client, path, mode):
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    wanted = [
        not_a_server_error,
        checks.status_code_conformance,
        checks.response_schema_conformance,
    ]

    @given(case=schema[path]["POST"].as_strategy(generation_mode=mode))
    @settings(
        max_examples=15,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    def run(case):
        case.call_and_validate(base_url=str(client.base_url), checks=wanted)

    run()


def test_an_items_own_id_and_threshold(client):
    items = [{"text": "great", "id": 0, "threshold": 0.8}, {"text": "great"}, {"id": "007"}]
    for route in ("/v1/predict", "/v1/explain"):
        replies = client.post(route, json=items).json()
        assert [(r.get("id"), r.get("sarcastic")) for r in replies] == [
            (0, False),
            (None, True),
            ("007", None),
        ]
    form = client.post("/v1/predict", data={"text": "report", "threshold": "0.1", "id": "a"}).json()
    assert (form["id"], form["sarcastic"]) == ("a", True)
    assert predict(client, {"text": "a", "threshold": 2}).status_code == 422


def test_the_access_log_and_the_histogram_hold_no_text():
    log = io.StringIO()
    with connect(scripted_detector(), access_log=log) as client:
        client.post("/v1/predict?private", json=[{"text": "private love"}, {"text": "report"}])
        metrics = client.get("/metrics").text
    line = json.loads(log.getvalue())
    assert (line["path"], line["status"]) == ("/v1/predict", 200)
    for most, count in ((0.1, 0), (0.2, 1), (0.9, 1), (1.0, 2)):
        assert f'deadpan_probability_bucket{{detector="dmmd",le="{most}"}} {count}.0' in metrics
    assert "private" not in metrics + log.getvalue()


def test_on_loopback_only_its_own_hosts_are_answered():
    app = create_app(scripted_detector())
    with serving(app, "https://Lab.example/tools/") as address, client_of(address) as client:
        hosts = ["localhost:1", "[::1]", "lab.example", "other.example", "127.0.0.1.example", "["]
        replies = [client.get("/healthz", headers={"Host": host}) for host in hosts]
        assert [reply.status_code for reply in replies] == [200] * 3 + [403] * 3
        assert client.get("/tools/openapi.json").json()["servers"] == [{"url": "/tools"}]


def test_scripts_keep_their_type_whatever_the_machine_says(client, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    assert client.get("/static/judge.js").headers["Content-Type"].startswith("text/javascript")
    assert client.get("/static/report.html").status_code == 404
