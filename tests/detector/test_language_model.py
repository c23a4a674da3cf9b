"""A language model here, at a scripted endpoint, and at a real one. All are on loopback."""

import json
import math
import os
import pickle
import re
import shutil
import signal
import socket
import subprocess
import sys

import pytest
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

from deadpan import DeadpanError, InputError, LanguageModel, Sample
from deadpan.cli.main import main
from deadpan.store.downloads import fetch
from tests.support import tiny
from tests.support.labelling import write_csv
from tests.support.server import serving, wait_until

KEY, SMOL = "scripted-secret-key", "HuggingFaceTB/SmolLM2-135M-Instruct"


def _pairs(offered):
    return list(offered.items()) if isinstance(offered, dict) else offered


def completion(text, *offered, finish="stop", **message):
    tokens = [
        {
            "token": _pairs(each)[0][0],
            "logprob": 0,
            "top_logprobs": [{"token": t, "logprob": math.log(p)} for t, p in _pairs(each)],
        }
        for each in offered
    ]
    choice = {"message": {"role": "assistant", "content": text, **message}, "finish_reason": finish}
    return JSONResponse(
        {"choices": [choice | {"logprobs": {"content": tokens} if tokens else None}]}
    )


def failure(status, message):
    return JSONResponse({"error": {"message": message}}, status, {"retry-after-ms": "1"})


@pytest.fixture
def endpoint(tmp_path, monkeypatch):
    """Its name for `--model`, the replies that it will give, and the requests that it got."""
    monkeypatch.setenv("DEADPAN_CACHE", str(tmp_path))
    monkeypatch.setenv("DEADPAN_LLM_KEY", KEY)
    app, replies, asked = FastAPI(), [], []

    @app.post("/v1/chat/completions")
    async def answer(request: Request):
        asked.append(
            await request.json()
            | {"key": request.headers["authorization"], "headers": dict(request.headers)}
        )
        return replies.pop(0)

    with serving(app) as address:
        yield f"llm:mine@{address}/v1", replies, asked


def judge(name, sample, **options):
    return next(LanguageModel(name, **options).try_many([sample]))


def test_the_probability_is_that_of_the_answers_tokens_and_is_cached(endpoint, tmp_path):
    name, replies, asked = endpoint
    offered = {"Yes": 0.5, " yes": 0.1, "No": 0.2, "Well": 0.2}
    replies += [failure(429, "slow down"), completion("**Yes**", {"**": 0.9, "No": 0.1}, offered)]
    sample = Sample("Oh good", tiny.picture(red=True), context=["It rains."])
    examples = [Sample("Fine", label=0)]
    assert judge(name, sample, examples=examples).probability == pytest.approx(0.6 / 0.8)
    rare = judge(name, sample, examples=examples, base_rate=0.25)
    assert (rare.probability, rare.modalities) == (pytest.approx(0.5), ("text", "image", "context"))
    example, answer, (picture, words) = (message["content"] for message in asked[1]["messages"])
    assert "Fine" in example and answer == "No" and "It rains." in words["text"]
    assert picture["image_url"]["url"].startswith("data:image/jpeg")
    assert (len(asked), asked[1]["key"]) == (2, f"Bearer {KEY}")
    assert not [file for file in tmp_path.rglob("*") if KEY.encode() in file.read_bytes()]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (completion(None, refusal="I cannot help with that"), "refused to judge"),
        (JSONResponse({"choices": [{"finish_reason": "stop"}]}), "no answer"),
        (completion("<think>Well"), "still reasoning"),
        (completion("I can't say.", {"I": 0.99, "Yes": 2e-5, "No": 1e-5}), "no answer"),
        (completion("Nobody knows"), "no answer: 'Nobody knows'"),
        (failure(400, f"too long for {KEY}"), "too long for …"),
    ],
)
def test_a_refusal_or_no_answer_is_its_rows_error(endpoint, reply, cause):
    endpoint[1].append(reply)
    error = judge(endpoint[0], Sample("Oh good"))
    assert isinstance(error, InputError) and cause in str(error)
    endpoint[1].append(completion("Yes"))
    assert judge(endpoint[0], Sample("Oh good")).sarcastic  # the failure was not cached


@pytest.mark.parametrize(
    ("status", "message", "changed"),
    [
        (403, "You are not allowed to request logprobs from this model", {"logprobs": None}),
        (400, "Logprobs is not enabled for models/gemini-2.5-pro", {"top_logprobs": None}),
        (400, "Invalid 'top_logprobs': must be less than or equal to 8", {"top_logprobs": 8}),
        (400, "Requested sample logprobs of 20, greater than max allowed: 5", {"top_logprobs": 5}),
        (422, "top_logprobs is out of range", {"top_logprobs": 5}),
        (400, "'temperature' does not support 0 with this model", {"temperature": None}),
        (
            400,
            "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
            {"max_tokens": None, "max_completion_tokens": 8},
        ),
    ],
)
def test_a_refused_parameter_is_changed_once_for_all_rows(endpoint, status, message, changed):
    name, replies, asked = endpoint
    replies += [failure(status, message), completion("Yes"), completion("No")]
    model = LanguageModel(name)
    assert [next(model.try_many([text])).sarcastic for text in "ab"] == [True, False]
    assert [{key: request.get(key) for key in changed} for request in asked[1:]] == [changed] * 2


@pytest.mark.parametrize("apart", [False, True])
def test_a_reasoning_model_is_read_after_its_thoughts(endpoint, apart):
    name, replies, asked = endpoint
    thoughts = [{"<think>": 0.9, "Yes": 0.09, "No": 0.01}, {"No": 0.9, "Yes": 0.1}, {"</think>": 1}]
    answer = [{"\n\n": 1}, {"No": 0.6, "Yes": 0.2}]
    if apart:
        replies += [completion(None, *thoughts[:2], finish="length", reasoning_content="No")]
        replies += [completion("No", *thoughts, *answer, reasoning_content="No")]
    else:
        replies += [completion("<think>No", *thoughts[:2], finish="length")]
        replies += [completion("<think>No</think>\n\nNo", *thoughts, *answer)]
    verdict = judge(name, Sample("Oh good"))
    assert (verdict.probability, verdict.warnings) == (pytest.approx(0.25), ())
    assert asked[1]["max_tokens"] > 1000


@pytest.mark.parametrize(
    ("reply", "probability"),
    [
        (completion("Yes", [("Yes", 0.7), ("No", 0.15), ("Yes", 0.1), ("No", 0.05)]), 0.8),
        (
            completion(
                "Answer: No", {"Answer": 0.9, "Yes": 0.1}, {":": 1}, {" No": 0.9, " Yes": 0.1}
            ),
            0.1,
        ),
        (completion("Well", {"Well": 0.6, "Yes": 0.3, "No": 0.1}), 0.75),
    ],
)
def test_the_answer_is_found_among_like_tokens_and_other_words(endpoint, reply, probability):
    endpoint[1].append(reply)
    assert judge(endpoint[0], Sample("Oh good")).probability == pytest.approx(probability)


def test_a_placeholder_key_does_not_hide_what_was_refused(endpoint, monkeypatch):
    monkeypatch.setenv("DEADPAN_LLM_KEY", "x")
    endpoint[1].extend([failure(400, "Unsupported parameter: 'max_tokens'"), completion("Yes")])
    assert judge(endpoint[0], Sample("Oh good")).sarcastic


@pytest.mark.parametrize("command", ["score", "evaluate"])
def test_ctrl_c_ends_the_requests(endpoint, tmp_path, command):
    name, replies, asked = endpoint
    replies += [completion("Yes") for _ in range(900)]
    table = write_csv(
        tmp_path / "t.csv", ["text", "label"], [(f"post {n}", n % 2) for n in range(900)]
    )
    with subprocess.Popen(
        [sys.executable, "-m", "deadpan", command, table, "--model", name],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        wait_until(lambda: asked)
        run.send_signal(signal.SIGINT)
    assert run.returncode == 130 and len(asked) < 450


@pytest.mark.real
def test_a_folder_with_new_weights_is_another_model(tmp_path):
    folder = shutil.copytree(fetch(SMOL), tmp_path / "mine")
    before = LanguageModel(str(folder)).fingerprint
    assert LanguageModel(str(folder)).fingerprint == before
    (folder / "model.safetensors").touch()
    assert LanguageModel(str(folder)).fingerprint != before


def test_nothing_of_openais_variables_is_sent_or_pickled(endpoint, monkeypatch):
    name, replies, asked = endpoint
    for variable in ("ORG_ID", "PROJECT_ID", "API_KEY", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{variable}", "theirs")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer theirs\nX-Team: theirs")
    replies.append(completion("Yes"))
    stored = pickle.dumps(LanguageModel(name, threshold=0.95))
    assert not next(pickle.loads(stored).try_many(["Oh good"])).sarcastic
    assert KEY.encode() not in stored and asked[0]["key"] == f"Bearer {KEY}"
    assert not re.search("theirs|stainless", json.dumps(asked[0]["headers"]))


@pytest.mark.parametrize(("status", "tries"), [(401, 1), (429, 6), (500, 6)])
def test_a_fault_of_the_endpoint_ends_the_run_without_the_key(endpoint, capsys, status, tries):
    name, replies, asked = endpoint
    replies += [failure(status, f"bad {KEY}")] * 6
    assert main(["predict", "Oh good", "--model", name]) == 1
    assert len(asked) == tries and KEY not in capsys.readouterr().err


def test_a_time_out_is_tried_again_and_then_named(monkeypatch):
    monkeypatch.setattr("deadpan.backends.endpoint_chat._SECONDS", 0.1)
    monkeypatch.setattr("deadpan.backends.endpoint_chat._RETRIES", 1)
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(DeadpanError, match="timed out"),
    ):
        judge(f"llm:mine@http://127.0.0.1:{silent.getsockname()[1]}/v1", Sample("Oh good"))


def test_score_at_an_endpoint_that_offers_no_probabilities(endpoint, tmp_path, capsys):
    name, replies, asked = endpoint
    replies += [failure(400, "logprobs is not supported"), completion("no.")]
    (tmp_path / "a.txt").write_text("The shop opens at nine\n")
    assert main(["score", str(tmp_path / "a.txt"), "--model", name, "--json"]) == 0
    (row,) = json.loads(capsys.readouterr().out)
    assert row["sarcasm_probability"] == 0.1 and "bare Yes or No" in row["sarcasm_warning"]
    assert ["logprobs" in request for request in asked] == [True, False]


@pytest.mark.real
def test_a_real_server_says_what_the_same_model_says_here(tmp_path):
    folder = fetch(SMOL)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", folder]
    command += ["--host", "127.0.0.1", "--port", str(port), "--dtype", "float32", "--device", "cpu"]
    examples = [
        Sample("I just love being stuck in traffic.", label=1),
        Sample("Lunch is at one.", label=0),
    ]
    sample = Sample("Oh great, another Monday.")

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0 or server.poll() is not None

    with subprocess.Popen(command, env=os.environ | {"HF_HUB_OFFLINE": "1"}) as server:
        try:
            here = judge(f"llm:{folder}", sample, examples=examples)
            wait_until(listening)
            there = judge(f"llm:{folder}@http://127.0.0.1:{port}/v1", sample, examples=examples)
        finally:
            server.terminate()
    assert (
        there.sarcastic == here.sarcastic and 0.01 < here.probability < 0.99 and not here.warnings
    )
