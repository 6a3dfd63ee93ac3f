import os
import socket
import subprocess
import sys
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

import topicsieve as ts
from topicsieve.encoders import hub, load_encoder
from topicsieve.encoders.loading import DEFAULT_NAME, DEFAULT_REVISION

TEXTS = ["The parcel is late.", "Delivery was delayed.", "Reset the password.", "", "late"]


class Letters:
    def encode(self, texts):
        return [[text.count(letter) for letter in "aeiou"] for text in texts]


class Returns:
    def __init__(self, result):
        self.encode = lambda texts: result


@pytest.fixture(scope="module")
def minilm():
    try:
        return load_encoder(f"{DEFAULT_NAME}@{DEFAULT_REVISION}", n_jobs=1)
    except ts.InputError:
        pytest.skip("the hub cannot be reached")


def test_own_object_gives_unit_rows_in_the_order_of_the_texts():
    read = []
    vectors = load_encoder(Letters()).encode(["oo", "a", "oo", "aae"], on_progress=read.append)
    expected = [[0, 0, 0, 1, 0], [1, 0, 0, 0, 0], [0, 0, 0, 1, 0], [2, 1, 0, 0, 0] / np.sqrt(5)]
    np.testing.assert_allclose(vectors, expected, rtol=1e-6)
    assert (vectors.dtype, read) == (np.float32, [3])


def test_own_object_is_given_only_the_start_of_a_long_text():
    assert load_encoder(Letters()).encode(["a" * 45 + "e" * 1000], max_tokens=10)[0, 0] == 1


@pytest.mark.parametrize("result", [None, [1, 2], [[1], [np.nan]], [[1]], [[1], [1, 2]], [[], []]])
def test_own_object_that_returns_no_vectors_is_named(result):
    with pytest.raises(ts.InputError, match="encoder Returns must return a row"):
        load_encoder(Returns(result)).encode(["a", "b"])


def test_auto_has_no_encoder_for_other_languages():
    assert load_encoder("auto", ["de", "en"]) is None


def test_folder_without_an_encoder_is_refused(tmp_path):
    with pytest.raises(ts.InputError, match="holds no encoder"):
        load_encoder(tmp_path)
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(ts.InputError, match="cannot be opened"):
        load_encoder(tmp_path)


def test_model_with_a_dense_layer_is_not_run_without_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("{}")
    (tmp_path / "modules.json").write_text('[{"type": "sentence_transformers.models.Dense"}]')
    with pytest.raises(ts.InputError, match='needs the "encoders" extra'):
        load_encoder(tmp_path)


def auto_with_hub_at(port, **variables):
    """Load "auto" in a new process, whose hub is a server of the test's own."""
    program = "from topicsieve.encoders import load_encoder; print(load_encoder('auto') is None)"
    hub_at = {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "NO_PROXY": "127.0.0.1"}
    run = partial(subprocess.run, capture_output=True, text=True, check=True, timeout=120)
    return run([sys.executable, "-c", program], env=os.environ | hub_at | variables)


def test_auto_goes_on_with_words_if_the_hub_is_silent(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        variables = {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_ETAG_TIMEOUT": "100000"}
        ended = auto_with_hub_at(silent.getsockname()[1], **variables)
    assert ended.stdout == "True\n"
    assert "The topics come from words alone" in ended.stderr


def test_downloaded_encoder_needs_no_request(minilm):
    requests = []

    class Hub(BaseHTTPRequestHandler):
        def parse_request(self):
            requests.append(self.raw_requestline)

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            ended = auto_with_hub_at(server.server_port)
        finally:
            server.shutdown()
    assert (ended.stdout, requests) == ("False\n", [])


def test_default_encoder_knows_a_paraphrase(minilm):
    vectors = minilm.encode(TEXTS)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-5)
    assert vectors[0] @ vectors[1] > 0.2 + vectors[0] @ vectors[2]
    assert minilm.name == "Xenova/all-MiniLM-L6-v2@751bff3"


def test_vectors_depend_on_neither_order_nor_threads(minilm):
    texts = ts.datasets.support_tickets(30)["text"].to_list() + TEXTS
    folder = hub.cached_folder(DEFAULT_NAME, DEFAULT_REVISION)
    backwards = load_encoder(folder, n_jobs=2).encode(texts[::-1])
    np.testing.assert_array_equal(minilm.encode(texts), backwards[::-1])


def test_only_the_counted_tokens_are_read(minilm):
    texts, read = ["late " * 500, "late " * 8 + "password " * 90, "late"], []
    vectors = minilm.encode(texts, max_tokens=10, on_progress=read.append)
    assert minilm.count_tokens(texts, max_tokens=10).tolist() == [10, 10, 3]
    np.testing.assert_array_equal(vectors[0], vectors[1])
    assert sum(read) == 13
