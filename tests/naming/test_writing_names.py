"""Names from a user's function, and from an endpoint that the tests serve on this machine."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import polars as pl
import pytest

import topicsieve as ts
from ticket_analysis import TICKETS
from topicsieve.cli import main
from topicsieve.naming import endpoint
from topicsieve.naming.writing import ask_writer

PRIVATE = " Write to jo.bloggs@example.org or call (212) 555-0142."
TEXTS = [text + PRIVATE for text in TICKETS["text"][:300]]


@pytest.fixture(scope="module")
def analysis():
    return ts.Analysis(ts.TopicModel(5, random_state=0, n_jobs=1), TEXTS)


class Chat(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers.get("Authorization"), body))
        status, reply = self.server.answer(len(self.server.seen))
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(reply.encode())

    def do_GET(self):
        self.server.seen.append((self.path, self.headers.get("Authorization"), None))
        self.send_error(404)

    def log_message(self, *arguments):
        pass


def completion(content):
    return 200, json.dumps({"choices": [{"message": {"role": "assistant", "content": content}}]})


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv(endpoint.KEY_VARIABLE, raising=False)
    with HTTPServer(("127.0.0.1", 0), Chat) as served:
        served.seen, served.url = [], f"http://127.0.0.1:{served.server_port}/v1"
        served.answer = lambda n: completion(
            f'<think>{{hm}}</think>```json\n{{"name": "Theme {n}", "description": "About {n}."}}```'
        )
        thread = threading.Thread(target=served.serve_forever, args=(0.01,))
        thread.start()
        yield served
        served.shutdown()
        thread.join()


def test_a_function_names_every_topic_in_one_edit(analysis):
    named = analysis.write_names(lambda topic: (f"On {topic['name']}", f"Has {topic['words'][0]}."))
    before, after = analysis.topics(), named.topics()
    assert after["name"].to_list() == [f"On {name}" for name in before["name"]]
    assert after["description"].to_list() == [f"Has {w.split(', ')[0]}." for w in before["words"]]
    assert named.documents()["topic"].equals(analysis.documents()["topic"])
    assert named.undo().topics().equals(before)


def test_a_name_that_the_analyst_gave_is_neither_asked_about_nor_replaced(analysis):
    asked = []
    named = analysis.rename(1, "Mine").write_names(
        lambda topic: asked.append(topic["name"]) or f"Theme {len(asked)}"
    )
    assert named.model.topic_names_ == ["Theme 1", "Mine", "Theme 2", "Theme 3", "Theme 4"]
    assert "Mine" not in asked
    with pytest.warns(ts.TopicSieveWarning, match="undo those first"):
        assert named.write_names(print) is named


def test_a_topic_on_which_the_function_fails_keeps_its_name(analysis):
    ours = analysis.model.topic_names_

    def writer(topic):
        return f"On {topic['name']}" if topic["name"] != ours[2] else {}["missing"]

    with pytest.warns(ts.TopicSieveWarning, match="Kept 1 of .* KeyError"):
        names = analysis.write_names(writer).model.topic_names_
    assert names == [name if name == ours[2] else f"On {name}" for name in ours]


@pytest.mark.parametrize(
    ("reply", "written"),
    [
        ('  **"Late\n parcels."** ', ("Late parcels", None)),
        ({"name": "=Fees", "description": "@SUM(A1) high"}, ("Fees", "SUM(A1) high")),
        (("Fe\x1b\u202ees <b>now</b>", "See https://example.org/x it"), ("Fees now", "See it")),
        (["Fees", "Ask jo@example.org"], ("Fees", "Ask [e-mail]")),
        (("U.S.", 7), ("U.S.", None)),
        (("Fees", "long " * 100), ("Fees", "long " * 39 + "long…")),
        ("x" * 61, None),
        ("2024", None),
        ("OTHER", None),
        ({"title": "Fees"}, None),
    ],
)
def test_a_reply_becomes_plain_text_or_is_refused(reply, written):
    found, failures = ask_writer(lambda topic: reply, {0: {}}, ["Ours", "Other"], 2)
    assert (found.get(0), len(failures)) == (written, written is None)


def test_an_endpoint_gets_masked_text_and_a_key_that_is_never_stored(
    analysis, server, monkeypatch, capsys, tmp_path
):
    monkeypatch.setenv(endpoint.KEY_VARIABLE, "secret-key")
    named = analysis.write_names(server.url + "/", model="tiny")
    assert named.topics()["name", "description"].row(4) == ("Theme 5", "About 5.")
    assert {(path, key, body["model"]) for path, key, body in server.seen} == {
        ("/v1/chat/completions", "Bearer secret-key", "tiny")
    }
    sent = json.dumps(server.seen)
    assert "[e-mail]" in sent
    assert "bloggs" not in sent
    assert "555" not in sent
    assert "Sending to tiny at 127.0.0.1" in capsys.readouterr().err
    named.save(tmp_path)
    assert not any(b"secret-key" in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file())
    assert ts.Analysis.open(tmp_path).topics().equals(named.topics())


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((401, ""), "status 401; check TOPICSIEVE_API_KEY"),
        ((500, ""), "status 500"),
        ((302, ""), "status 302"),
        ((200, "<html>"), "no chat completion"),
    ],
)
def test_a_failing_endpoint_is_soon_left_alone(analysis, server, answer, cause):
    server.answer = lambda n: answer
    with pytest.warns(ts.TopicSieveWarning, match=cause):
        assert analysis.write_names(server.url, model="tiny") is analysis
    assert [path for path, _, _ in server.seen] == ["/v1/chat/completions"] * 3


def test_a_model_that_chatters_is_still_asked_about_the_other_topics(analysis, server):
    server.answer = lambda n: completion(f'{{"name": "Theme {n}"}}' if n > 4 else "Sure!")
    with pytest.warns(ts.TopicSieveWarning, match="Kept 4 of .* held no name"):
        named = analysis.write_names(server.url, model="tiny")
    assert named.model.topic_names_ == [*analysis.model.topic_names_[:4], "Theme 5"]


def test_a_silent_endpoint_times_out(analysis, monkeypatch):
    monkeypatch.setattr(endpoint, "TIMEOUT", 0.02)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/v1"
        with pytest.warns(ts.TopicSieveWarning, match="no answer: timed out"):
            assert analysis.write_names(url, model="tiny") is analysis


def test_a_server_on_this_machine_is_not_reached_through_a_proxy(analysis, server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.setenv("no_proxy", "")
    analysis.write_names(server.url, model="tiny")
    assert server.seen[0][0] == "/v1/chat/completions"  # A proxy is given the whole address.


@pytest.mark.parametrize(
    ("address", "model", "message"),
    [
        ("{host}/v1", "tiny", "starts with http"),
        ("ftp://{host}/v1", "tiny", "starts with http"),
        ("http://jo:pass@{host}/v1", "tiny", "Take the password out"),
        ("http://{host}/v1", None, "which model"),
    ],
)
def test_a_bad_address_is_refused_before_anything_is_sent(
    analysis, server, address, model, message
):
    with pytest.raises(ts.InputError, match=message):
        analysis.write_names(address.format(host=f"127.0.0.1:{server.server_port}"), model=model)
    assert not server.seen


def test_the_command_line_asks_the_endpoint_and_undoes_it(server, tmp_path, monkeypatch):
    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        assert not stop.value.code
        return pl.read_csv("out/topics.csv")["name"].to_list()

    monkeypatch.chdir(tmp_path)
    TICKETS.head(200).write_csv("in.csv")
    options = f"--name-with {server.url} --name-model tiny"
    assert run(f"fit in.csv -o out --topics 2 --encoder none {options}") == ["Theme 1", "Theme 2"]
    assert not any(name.startswith("Theme") for name in run("undo out"))
    assert run(f"rename out {options}")[0].startswith("Theme")
