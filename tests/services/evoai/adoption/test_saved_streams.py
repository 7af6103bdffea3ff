"""`adopt --events` keeps the shape of a real stream, and none of its text."""

import json

import pytest
import yaml

from mockserver.cli import main
from tests.services.evoai.adoption.support import ANSWER, write_contract
from tests.services.evoai.adoption.test_events import WORDS, received, streaming

ID = "7c3e33d4-2a8b-4e5f-9b1a-d3c6e8f12345"
SECRETS = ("Тайна", "secret", "Secret", "sekrit", "4815162342", "4815", ID, "intranet", "2031", "1930000000", "12.75")
SOURCE = {
    "document_name": "secret.md",
    "content": "Тайна",
    "metadata": {"secret": "x", "type": "sekrit"},
    "score": 12.75,
}
START = {
    "type": "start",
    "dialog_id": ID,
    "inputs": {"secret": "sekrit", "type": "sekrit"},
    "account": 4815,
    "by_name": {"Тайна": 1, "secret.md": 1, ID: 1},
    "link": "https://intranet/4815162342",
    "state": "Secret place",
    "time": "2031-02-03T04:05:06Z",
}
END = {"type": "done", "created": 1930000000, "text": "Тайна secret", "citations": [SOURCE], "finish_reason": "stop"}
FAILURE = {"type": "error", "code": "overloaded", "message": "secret"}


def stream(*events):
    return "".join(f"data: {json.dumps(each, ensure_ascii=False)}\n\n" for each in events)


def pieces(*texts, name="text"):
    return [{"type": "delta", name: text} for text in texts]


SAVED = ": ping\n\n" + stream(START, *pieces("Тайна ", "secret ", "и ", "ещё"), END) + "data: [DONE]\n\n"


def har(*replies):
    entries = [
        {
            "startedDateTime": "2031-02-03T04:05:06Z",
            "request": {"method": "POST", "url": f"https://intranet/proxy{path}", "headers": []},
            "response": {"status": 200, "headers": [], "content": {"mimeType": "text/event-stream", "text": text}},
        }
        for path, text in replies
    ]
    return json.dumps({"log": {"version": "1.2", "entries": entries}})


@pytest.fixture
def adopt(tmp_path, capsys):
    """Gives the bindings that are written, or else the error."""

    def adopt(*contents, name="stream.txt"):
        flags = []
        for number, content in enumerate(contents):
            (tmp_path / f"{number}{name}").write_bytes(content.encode())
            flags += ["--events", str(tmp_path / f"{number}{name}")]
        status = main(["adopt", str(write_contract(tmp_path, streaming())), *flags])
        written, report = capsys.readouterr()
        assert (status, bool(written)) in ((0, True), (2, False))
        return written or report

    return adopt


def test_the_fake_sends_the_shape_and_the_bindings_hold_none_of_the_text(adopt, serve):
    written = adopt(SAVED)
    assert [each for each in SECRETS if each in written] == []
    server, agent, _ = serve(streaming(), written[written.index("version") :])
    server.evoai.reply(ANSWER, sources=["returns.md"])
    start, *middle, end, last = (data for _, data in received(agent))
    assert (start.keys(), start["type"], start["dialog_id"]) == (
        START.keys(),
        "start",
        server.evoai.conversations()[-1].id,
    )
    assert middle == pieces(*WORDS)
    assert (end.keys(), end["text"], end["finish_reason"], last) == (END.keys(), ANSWER, "stop", "[DONE]")
    assert [each["document_name"] for each in end["citations"]] == ["returns.md"]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("\ufeff" + SAVED.replace("\n", "\r\n"), "stream.txt"),
        (SAVED.strip(), "stream.txt"),
        (SAVED.replace("data: ", "data:"), "stream.txt"),
        ("HTTP/1.1 200 OK\r\nSet-Cookie: secret\r\n\r\n" + SAVED, "stream.txt"),
        (
            har(
                ("/v1/news", stream(*pieces("a", "b"), END, START) * 2), ("/v1/chat", stream(END)), ("/v1/chat", SAVED)
            ),
            "a.har",
        ),
        (har(("/v1/chat", SAVED)), "a.json"),
    ],
    ids=["BOM and CRLF", "trimmed", "no space", "with headers", "the fullest chat of a HAR file", "HAR by its content"],
)
def test_it_is_read_however_it_was_saved(adopt, content, name):
    assert adopt(content, name=name) == adopt(SAVED)


def test_the_error_event_comes_from_another_stream(adopt):
    events = yaml.safe_load(adopt(stream(*pieces("a"), FAILURE), SAVED))["events"]
    assert events.endswith('data: [DONE]\n\ndata: {"type":"error","code":"overloaded","message":"text"}\n')


@pytest.mark.parametrize(
    ("texts", "name", "expected"),
    [
        (("a", "ab", "c"), "text", WORDS),
        (("a", "a", "ab", "abc"), "text", ["".join(WORDS[:end]) for end in (1, 2, 3, 4)]),
        (("a", "b"), "zz", WORDS),
    ],
    ids=["two pieces only begin alike", "each has all so far", "the text has an unknown name"],
)
def test_the_whole_stream_shows_how_the_answer_comes(adopt, serve, texts, name, expected):
    written = adopt(stream(*pieces(*texts, name=name)))
    _, agent, _ = serve(streaming(), written[written.index("version") :])
    assert [data[name] for _, data in received(agent)] == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"error": {"code": "invalid_api_key"}}', 'no line that begins with "data:"'),
        (SAVED[:-60], "save a stream to its end"),
        (stream("a", "b"), "JSON but no object"),
        (har(("/v1/chat", "")), "no streamed reply to POST /v1/chat"),
        (stream(START), "it is not clear which event carries"),
    ],
)
def test_what_cannot_be_used_is_refused_with_its_cause(adopt, content, message):
    assert message in adopt(content)


def test_a_new_stream_replaces_the_events_of_earlier_bindings(adopt, tmp_path, capsys):
    (tmp_path / "old.yaml").write_text(adopt(SAVED), encoding="utf-8")
    expected = adopt(stream(*pieces("a", "b", name="zz")))
    flags = ["--bindings", str(tmp_path / "old.yaml"), "--events", str(tmp_path / "0stream.txt")]
    assert main(["adopt", str(tmp_path / "contract.json"), *flags]) == 0
    assert yaml.safe_load(capsys.readouterr().out) == yaml.safe_load(expected)


def test_a_recording_of_the_fake_is_no_evidence(adopt, serve):
    server, agent, _ = serve(streaming(), "events: bundled")
    server.start_recording()
    received(agent)
    assert "recorded on the fake" in adopt(json.dumps(server.stop_recording("a test")), name="usage.har")


def test_a_one_word_value_is_kept_only_if_it_names_the_event_or_is_public(adopt):
    step = {"event": "rerank_step", "type": "sekrit", "toolInput": {"sekrit": 1}, "action": "SEKRIT", "kind": "query"}
    step |= {"tool": {"type": "sekrit", "code": "sekrit"}, "status": "in_progress", "stop_reason": "end_turn"}
    named = "event: sekrit-4815162342\ndata: {}\n\n"
    written = adopt(stream(step, *pieces("a", "b")) + named)
    assert "sekrit" not in written.lower()
    assert [each for each in ("rerank_step", '"kind":"query"', "in_progress", "end_turn") if each not in written] == []
    assert "sekrit" not in adopt("data: a\n\ndata: [SEKRIT]\n\ndata: b\n\ndata: [DONE]\n\n").lower()
