"""Model nodes, batches, routes, references and cassettes."""

import pytest

from tests.services.jevalan.support import CHOICE, NOUL, SCORE, YES_NO, batch, flow, rule

noul = NOUL | {"out": YES_NO}
choice = CHOICE | {"out": {"cat": "y", "dog": "n"}}
score = SCORE | {"out": {"0..1": "n", "1..2": "y"}}


def recorded(key, entry, status=200):
    return {key: {"status": status, "body": {"answers": {key: entry}}}}


def replay(api, node, entry):
    return api.draft(flow(node), transport="replay", cassette=recorded("a", entry))


@pytest.mark.parametrize(
    ("node", "entry", "port", "confidence", "overall"),
    [
        (noul, {"noul": 0.5}, "true", 0.0, 0.5),
        (noul, {"noul": 0.1}, "false", 0.531, 0.9),
        (noul | {"threshold": 0.95}, {"noul": 0.9, "confidence": 1}, "false", 1.0, 0.9),
        (NOUL | {"out": YES_NO | {"low-confidence": "n"}}, {"noul": 0.8}, "low-confidence", 0.278, 0.8),
        (NOUL | {"out": YES_NO | {"low-confidence": "n"}}, {"noul": 0.8, "confidence": 0.5}, "true", 0.5, 0.8),
        (NOUL | {"out": {"0..0.3": "n", ".3..1": "y"}}, {"noul": 0.3, "confidence": 0}, ".3..1", 0.0, 0.7),
        (choice, {"choice": "dog", "confidence": 0.2, "probabilities": {"dog": 0.6}}, "dog", 0.2, 0.6),
        (choice, {"choice": "cat", "confidence": 0.2}, "cat", 0.2, 0.2),
        (score, {"score": 2, "confidence": 0.4}, "1..2", 0.4, 0.4),
        (score, {"score": 0.999, "confidence": 0.4}, "0..1", 0.4, 0.4),
    ],
)
def test_ports_and_confidence(api, node, entry, port, confidence, overall):
    reply = replay(api, node, entry)
    (step,) = reply["path"]
    assert (step["port"], round(step["confidence"], 3), reply["confidence"]) == (port, confidence, overall)
    assert repr(step["answer"]) == repr(entry[node["type"]])


@pytest.mark.parametrize(
    ("node", "entry", "error"),
    [
        (noul, {"type": "score", "noul": 1}, "respuesta de tipo score, se esperaba noul"),
        (noul, None, "falta el campo noul"),
        (noul, {"noul": True}, "noul debe ser un número"),
        (noul, {"noul": None, "confidence": 1}, "noul debe ser un número en [0, 1]"),
        (noul, {"noul": 2}, "confianza fuera de [0, 1]: 3"),
        (noul, {"noul": 1, "confidence": -1e-7}, "confianza fuera de [0, 1]: -0.0000001"),
        (choice, {"choice": "cat"}, "falta confidence"),
        (choice, {"choice": 1, "confidence": 1}, "choice debe ser un texto"),
        (choice, {"choice": "cow", "confidence": 1}, "opción desconocida: cow"),
        (score, {"score": "1", "confidence": 1}, "score debe ser un número"),
        (score, {"score": 2.5, "confidence": 1}, "score fuera de escala: 2.5"),
    ],
)
def test_a_bad_answer_fails_the_node(api, node, entry, error):
    reply = replay(api, node, entry)
    assert (reply["error"], reply["confidence"], reply["path"][0]["confidence"]) == (f"a: {error}", None, None)


@pytest.mark.parametrize(
    ("scripted", "error"),
    [
        ({"status": 429}, "HTTP 429"),
        ({"text": "<html>"}, "respuesta no JSON: "),
        ({"body": {"answers": []}}, "la respuesta no trae la pregunta mood"),
        ({"cut": True}, "error decoding response body"),
    ],
)
def test_a_bad_reply_gives_502(api, jevalan, scripted, error):
    jevalan.reply("typesafe", **scripted)
    response = api.post("/v1/decide/review-mood", {"state": "x"})
    assert response.status_code == 502
    assert response.json()["error"].startswith(f"mood: {error}")


def test_an_error_port_absorbs_a_failure(api, jevalan):
    jevalan.take_down("ollama")
    assert api.decide("command-guard", "ls")["outcome"] == "abstain"
    jevalan.bring_up("ollama")
    assert api.decide("command-guard", "ls")["outcome"] == "allow"


def test_what_a_backend_is_sent(api, jevalan):
    jevalan.answer("a", "cat")
    api.draft(flow(choice), {"z": 1, "a": "ñ"})
    assert jevalan.received("ollama") == [
        '{"model":"m","questions":{"a":{"criteria":{"cat":"Purrs","dog":null},"instructions":"Which?",'
        '"type":"choice"}},"state":{"a":"ñ","z":1}}'.encode()
    ]


def test_a_route_falls_back_only_when_a_member_cannot_be_reached(api, jevalan):
    def step():
        (found,) = api.decide("mail-desk", "a parcel")["path"]
        return found["backend"], found["model"], found["port"], found["duration_ms"], found.get("tried")

    jevalan.reply("ollama", status=503, times=1)
    assert step() == ("ollama", "nimble", "error", 0, None)
    jevalan.set_latency("ollama", 60_000)
    jevalan.set_latency("typesafe", 30)
    assert step() == ("typesafe", "jev-latest", "shipping", 5030, ["ollama"])
    jevalan.take_down("typesafe")
    assert step() == ("local-first", "", "error", 5030, ["ollama", "typesafe"])


def test_a_batch_asks_once_and_takes_the_first_true_entry(api, jevalan):
    jevalan.answer("spam", 0.7, confidence=0.5)
    jevalan.answer("screen.rudeness", 1)
    reply = api.decide("post-moderation", {"text": "see http://a.example"})
    assert reply["data"] == {"answers": {"rudeness": 1, "spam": 0.7}}
    (step,) = reply["path"]
    assert (step["port"], step["rule"], step["signals"], step["confidence"]) == ("hold", 1, {"has_link": True}, 0.75)
    assert len(jevalan.received("ollama")) == 1

    jevalan.answer("rudeness", 2)
    reply = api.decide("post-moderation", {})
    assert (reply["data"], reply["path"][0]["rule"], "signals" in reply["path"][0]) == ({"rudeness": 2}, 0, False)


@pytest.mark.parametrize(
    ("cassette", "error"),
    [
        (recorded("a.p", {}), "missing_recording:a.p"),
        ({"a.p": {}, "a.s": {"status": 200}}, "HTTP 0"),
        (recorded("a.p", {"noul": 1}) | {"a.s": None}, "la respuesta no trae a.s"),
        (recorded("a.p", {"noul": 2}) | recorded("a.s", {"score": 1}, status=500), "s: falta confidence"),
        (recorded("a.p", {"noul": 1}) | recorded("a.s", {"score": 3, "confidence": 1}), "score fuera de escala: 3"),
    ],
)
def test_a_replayed_batch_fails_in_the_daemons_order(api, cassette, error):
    assert api.draft(flow(batch()), transport="replay", cassette=cassette)["error"] == f"a: {error}"


def test_a_route_entry_must_give_a_boolean(api, jevalan):
    jevalan.answer("p", 0.0)
    jevalan.answer("s", 0.0)
    reply = api.draft(flow(batch(route=[{"when": "answers.a.p", "to": "y"}])))
    assert reply["error"] == "a: la ruta no devuelve un booleano: Float(0.0)"


def test_a_recording_replays_without_a_backend(api, jevalan):
    jevalan.answer("p", 0.0)
    jevalan.answer("s", 0.0)
    text = flow(nodes={"a": batch(out={"error": "b"}, route=[{"when": "true", "to": "b"}]), "b": choice})
    jevalan.answer("b", "dog", confidence=0.8)
    live = api.draft(text, transport="record")
    cassette = live.pop("cassette")
    assert list(cassette) == ["a.p", "a.s", "b"]
    assert cassette["a.p"] == {"status": 200, "body": {"answers": {"a.p": {"type": "noul", "noul": 0}}, "model": "m"}}
    assert api.draft(text, transport="replay", cassette=cassette) | {"trace_id": live["trace_id"]} == live
    assert len(jevalan.received("ollama")) == 2


def test_recording_keeps_only_json_and_never_falls_back(api, jevalan):
    text = flow(noul | {"backend": "local-first"})
    jevalan.reply("ollama", {"error": "busy"}, status=503, times=1)
    assert api.draft(text, transport="record")["cassette"] == {"a": {"status": 503, "body": {"error": "busy"}}}
    jevalan.take_down("ollama")
    reply = api.draft(text, transport="record")
    assert (reply["error"], reply["cassette"], jevalan.received("typesafe")) == ("a: error sending request", {}, [])


def test_references(api):
    state = {"a/b": {"~": [5, "$input"]}}
    expected = {
        "$input": state,
        "$input/a~1b/~0/1": "$input",
        "$input/a~1b/~0/01": None,
        "$input/nope/0": None,
        "$inputs": None,
        "$answer/a": True,
        "$answer/b": None,
        "$answer": "$answer",
        "see $input": "see $input",
    }
    nodes = {"a": rule("true", out={"true": "y", "false": "b"}), "b": rule("true", out={"true": "y", "false": "y"})}
    text = flow(nodes=nodes, outputs={"y": {"outcome": "ok", "data": {key: key for key in expected}}})
    assert api.draft(text, state)["data"] == expected


def test_references_may_not_multiply_the_input_without_end(api):
    text = flow(start="y", nodes={}, outputs={"y": {"outcome": "ok", "data": ["$input"] * 1000}})
    assert api.draft(text, "x" * 40_000)["error"].startswith("y: mockserver limit: ")


@pytest.mark.parametrize(
    ("nodes", "loop"),
    [
        ({"a": batch(out={"error": "n"}, **{"else": None})}, "a -> a"),
        (
            {"a": rule("true", out={"true": "b", "false": "n"}), "b": batch(route=[{"when": "true", "to": "a"}])},
            "a -> b -> a",
        ),
    ],
)
def test_an_endless_run_fails_and_names_its_loop(api, jevalan, nodes, loop):
    jevalan.answer("p", 0.0)
    jevalan.answer("s", 0.0)
    assert f"endless loop: {loop}," in api.draft(flow(nodes=nodes))["error"]


def test_a_loop_that_ends_is_followed(api, jevalan):
    jevalan.answer("s", 0)
    jevalan.answer("p", 0.9)
    jevalan.answer("p", 0.1, times=2)
    reply = api.draft(flow(batch(out={"error": "n"}, **{"else": None})))
    assert [step["port"] for step in reply["path"]] == ["error", "error", "y"]


def test_a_run_through_rules_repeats_only_for_what_the_rules_read(api, jevalan):
    def decide(**state):
        reply = api.decide("x", state)
        return reply.get("outcome"), reply.get("data")

    outputs = {"y": {"outcome": "yes", "data": ["$input/id"] * 1000}, "n": {"outcome": "no"}}
    jevalan.add_flow("x", flow(rule("type(input.n) == uint"), outputs=outputs))
    assert [decide(n=1, id=ticket) for ticket in "ab"] == [("yes", ["a"] * 1000), ("yes", ["b"] * 1000)]
    assert [decide(n=n)[0] for n in (1.0, True, "1", 1)] == ["no", "no", "no", "yes"]
    assert decide(n=1, id="x" * 40_000) == (None, None)
    assert [each.input.get("id") for each in jevalan.decisions()[:2]] == ["a", "b"]
    with api.live_events() as events:
        decide(n=1)
        assert "NODE_END" in dict(events.until("DECISION_MADE"))
    jevalan.add_flow("x", flow(rule("input.n == 2")))
    assert decide(n=1) == ("no", None)


def test_a_run_that_asks_a_backend_after_a_rule_asks_every_time(api, jevalan):
    jevalan.add_flow("x", flow(nodes={"a": rule("true", out={"true": "b", "false": "n"}), "b": noul}))
    jevalan.answer("b", 1, times=1)
    jevalan.answer("b", 0, times=1)
    assert [api.decide("x", "same")["outcome"] for _ in range(2)] == ["yes", "no"]
