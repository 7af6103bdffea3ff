"""A chat's stream takes the shape of example events."""

import json
from textwrap import indent

import pytest

from mockserver import MockServerError
from mockserver.cli import main
from tests.conformance.support import run
from tests.services.evoai.adoption.support import ANSWER, TEXT, fields, operation, page, target_of

WORDS = ["Возврат ", "занимает ", "3 ", "дня."]
ASKED = {"query": "возврат", "user": "anna", "stream": True}
PASTED = """\
event: start
data: {"dialog_id": "d-1", "model": "m"}

: keep-alive

event: ping

event: delta
data: {
  "message_id": "m-1",
  "delta": {"text": "Hel"}
}

event: delta
data: {"message_id": "m-1", "delta": {"text": "lo"}}

event: done
data: {"dialog_id": "d-1", "text": "Hello", "usage": {"output_tokens": 9}}

data: [DONE]

event: error
data: {"code": "overloaded", "retry": true}
"""


def streaming(**media):
    chat = operation(fields("query", query=TEXT, user=TEXT, stream={"type": "boolean"}), fields(id=TEXT, answer=TEXT))
    chat["responses"]["200"]["content"]["text/event-stream"] = media
    return {"POST /chat": chat, "GET /dialogs/{id}/messages": operation(reply=page(fields(id=TEXT, answer=TEXT)))}


def pasted(text):
    return f"events: |\n{indent(text, '  ')}"


def received(agent):
    """The name and the data of each event."""
    events = []
    for frame in agent.request("POST", "/chat", json=ASKED).text.removesuffix("\n\n").split("\n\n"):
        lines = dict(line.split(": ", 1) for line in frame.split("\n"))
        events.append((lines.get("event"), json.loads(lines["data"]) if lines["data"][0] == "{" else lines["data"]))
    return events


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_pasted_events_are_sent_with_their_names(serve, ending):
    _, agent, _ = serve(streaming(), pasted(PASTED).replace("\n", ending))
    events = received(agent)
    dialog = events[0][1]["dialog_id"]
    (message,) = agent.get(f"/dialogs/{dialog}/messages")["items"]
    assert events == [
        ("start", {"dialog_id": dialog, "model": "m"}),
        *(("delta", {"message_id": message["id"], "delta": {"text": word}}) for word in WORDS),
        ("done", {"dialog_id": dialog, "text": ANSWER, "usage": {"output_tokens": 4}}),
        (None, "[DONE]"),
    ]


def test_a_fault_sends_the_pasted_error_and_conform_reads_the_stream(serve, tmp_path):
    server, agent, _ = serve(streaming(), pasted(PASTED))
    server.evoai.fail("stream_error", on="POST /v1/chat", after_frames=2, times=1)
    assert [name for name, _ in received(agent)[:-1]] == ["start", "delta"]
    server.evoai.fail("stream_error", on="POST /v1/chat", times=1)
    assert received(agent) == [("error", {"code": "internal_error", "retry": True})]
    target = target_of(server, tmp_path / "contract.json", tmp_path / "b.yaml")
    assert [each.status for each in run(target, "chat").results] == ["passed"]


def choice(**delta):
    return {"choices": [{"index": 0, "delta": delta}]}


@pytest.mark.parametrize(
    ("examples", "expected"),
    [
        (
            [choice(role="assistant", content=""), choice(content="Hi"), choice(), "[DONE]"],
            [choice(role="assistant", content=""), *(choice(content=word) for word in WORDS), choice(), "[DONE]"],
        ),
        (
            [{"text": "a", "last": False}, {"text": "b", "last": True}],
            [*({"text": word, "last": False} for word in WORDS), {"text": "", "last": True}],
        ),
        ([{"answer": "a"}, {"answer": "ab"}], [{"answer": "".join(WORDS[:end])} for end in (1, 2, 3, 4)]),
        (["Hel", "lo", "[DONE]"], [*WORDS, "[DONE]"]),
    ],
    ids=["choices", "a switch ends it", "each has all so far", "plain text"],
)
def test_the_contracts_own_example_is_followed(serve, examples, expected):
    joined = " ".join(f"data: {each if isinstance(each, str) else json.dumps(each)}" for each in examples)
    _, agent, _ = serve(streaming(example=joined))
    assert [data for _, data in received(agent)] == expected


def test_a_text_with_an_unknown_name_is_named_in_the_bindings(serve):
    events = pasted('data: {"type": "bit", "utterance": "Hel"}\n')
    with pytest.raises(MockServerError, match=r'b\.yaml:2: events: .*name its text under "objects: Frame:"'):
        serve(streaming(), events)
    _, agent, _ = serve(streaming(), events + "objects: {Frame: {utterance: answer}}")
    assert [data["utterance"] for _, data in received(agent)] == WORDS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('data: {"text": "a", ...}', "is not JSON"),
        ("HTTP/1.1 200 OK", "is not a line of a stream"),
        ("event: ping", "not clear which event"),
    ],
)
def test_what_is_no_stream_is_refused_with_its_line(serve, text, message):
    with pytest.raises(MockServerError, match=rf"b\.yaml:2: events: .*{message}"):
        serve(streaming(), pasted(text))


def test_events_that_the_contract_describes_unclearly_are_not_guessed(serve):
    _, agent, _ = serve(streaming(schema=fields(left=TEXT, right=TEXT)))
    assert agent.not_served("POST", "/chat", json=ASKED)[0] == "undecided_events"
    assert agent.post("/chat", query="возврат")["answer"] == ANSWER


def test_a_stream_that_nothing_describes_is_sent_and_fails_the_test(serve):
    server, agent, _ = serve(streaming())
    assert agent.post("/chat", query="возврат")["answer"] == ANSWER
    assert server.problems() == []
    assert [data.get("answer") for _, data in received(agent)] == [*WORDS, None]
    [problem] = server.problems()
    assert (problem.kind, 'write "events: bundled"' in problem.text) == ("unanswered", True)
    server.start_from(keep_problems=False)


def test_the_bundled_events_pass_once_the_bindings_name_them(serve, tmp_path, capsys):
    _, agent, _ = serve(streaming(), "events: bundled")
    assert received(agent)[-1][1]["event"] == "message_end"
    main(["adopt", str(tmp_path / "contract.json"), "--bindings", str(tmp_path / "b.yaml")])
    written, report = capsys.readouterr()
    assert (written.endswith("\nevents: bundled\n"), "not described" in report) == (True, False)


def test_an_error_event_that_nothing_shows_fails_the_test(serve):
    server, agent, _ = serve(streaming(), pasted('data: {"text": "Hel"}\n'))
    server.evoai.fail("stream_error", on="POST /v1/chat", times=1)
    assert received(agent)[-1][1]["event"] == "error"
    assert ["a stream that fails" in each.text for each in server.problems()] == [True]
    server.start_from(keep_problems=False)


def test_adopt_keeps_the_pasted_events(serve, tmp_path, capsys):
    serve(streaming(), pasted(PASTED))
    main(["adopt", str(tmp_path / "contract.json"), "--bindings", str(tmp_path / "b.yaml")])
    assert capsys.readouterr().out.endswith(pasted(PASTED))


@pytest.mark.parametrize(
    "media",
    [
        {"schema": fields(id=TEXT, answer=TEXT)},
        {"schema": fields(event=TEXT, text=TEXT)},
        {"schema": fields(event=TEXT, data={"type": "object"})},
        {"example": "data: ...\n\n"},
        {"example": "event: <name>\ndata: <json>\n\n"},
        {"schema": TEXT | {"example": "string"}},
    ],
    ids=["the whole reply's schema", "unnamed kinds", "any stream", "dots", "brackets", "a generator's example"],
)
def test_what_only_looks_like_a_description_of_the_events_lets_no_guess_pass(serve, media):
    server, agent, _ = serve(streaming(**media))
    assert received(agent)
    assert "does not describe the events" in server.problems()[0].text
    server.start_from(keep_problems=False)
