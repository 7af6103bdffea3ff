"""What a test can arrange, the mistakes that it is told about, and snapshots."""

import pytest

from mockserver import MockServerError
from tests.services.jevalan.support import QUESTION, flow, manifest, rule


@pytest.mark.parametrize(
    ("arrange", "message"),
    [
        (lambda j: j.take_down("olama"), 'did you mean "ollama"'),
        (lambda j: j.received("guard"), "is not a backend, or an http or exec provider"),
        (lambda j: j.set_latency("local-first", 1), "is a route; name a member: ollama, typesafe"),
        (lambda j: j.answer("q", 1, backend="detector"), '"detector" is not a backend'),
        (lambda j: j.answer("q", True), "answer: true is not of types"),
        (lambda j: j.reply("ollama", {}, text=""), "a body or a text, not both"),
        (lambda j: j.reply("detector", exit_code=1), "is an http provider, whose reply has no exit_code"),
        (lambda j: j.require_token(" padded"), "token: "),
        (lambda j: j.add_flow("ticket-triage", "start: a"), "flow ticket-triage: YAML inválido: missing field `nodes`"),
        (lambda j: j.add_signal("Big", {"type": "noul"}), "señal Big: el nombre debe ser un identificador CEL"),
        (lambda j: j.add_signal("spam", {"type": "rule", "when": "true"}), "flow post-moderation: screen.spam: "),
        (lambda j: j.add_capability("a.b", manifest({"flow": "x"})), "flujo desconocido: x"),
        (lambda j: j.remove_flow("ticket_triage"), 'did you mean "ticket-triage"'),
    ],
)
def test_bad_usage_raises_and_changes_nothing(mockserver, jevalan, arrange, message):
    before = mockserver.snapshot()["jevalan"]
    with pytest.raises(MockServerError, match=message):
        arrange(jevalan)
    assert mockserver.snapshot()["jevalan"] == before


def problems(mockserver):
    with pytest.raises(AssertionError) as failed:
        mockserver.verify()
    mockserver.reset()
    return failed.value.problems


def test_verify_names_what_was_scripted_in_vain(api, mockserver, jevalan):
    jevalan.answer("destructiv", 0.9)
    jevalan.answer("destructive", 0.9, state_contains="never")
    jevalan.reply("detector", {})
    api.decide("command-guard", "ls")
    assert sorted(problems(mockserver)) == [
        'the answer scripted for "destructiv" was never asked for; did you mean "destructive"?',
        'the answer scripted for "destructive" was never asked for; it was asked, but this rule did not match or '
        "another came first",
        'the reply scripted for "detector" was never asked for',
    ]


def test_verify_catches_an_answer_that_an_error_port_would_hide(api, mockserver, jevalan):
    jevalan.answer("destructive", 97)
    assert api.decide("command-guard", "ls")["outcome"] == "abstain"
    assert problems(mockserver) == ['the answer 97 does not fit "destructive": a noul takes a number from 0 to 1']


@pytest.mark.parametrize(
    ("path", "options", "remark"),
    [
        ("/v1/systemone", {"body": QUESTION}, "unscripted: ollama gave its default answer to q"),
        ("/v1/decide/command-guard", {"body": {"state": 1}}, "ollama refused the request: 400 state: must be a"),
        ("/v1/decide/ticket_triage", {}, 'did you mean "ticket-triage"?'),
        ("/v1/decide/ticket-triage", {"body": {"sate": 1}}, 'is "sate" meant to be "state"?'),
        ("/decide/ticket-triage", {}, "no such path"),
        ("/typesafe/v1/systemone", {"content": b"\x28\xb5\x2f\xfd"}, "compression=False"),
    ],
)
@pytest.mark.mockserver(strict=False)
def test_the_journal_explains(api, jevalan, path, options, remark):
    api.post(path, **options)
    (request,) = jevalan.calls()
    assert remark in " ".join([request.reason or "", *request.notes])


def test_received_says_when_it_is_not_whole(api, jevalan):
    jevalan.expect_refusal(400)
    for index in range(17):
        api.post("/v1/systemone", content=bytes([index]) * 65536)
    with pytest.raises(AssertionError, match="the first 1 requests to ollama are gone"):
        jevalan.received("ollama")
    assert [body[0] for body in jevalan.received("ollama", partial=True)] == list(range(1, 17))
    assert jevalan.received("typesafe") == []


def test_changes_stay_in_their_sandbox_and_end_with_a_reset(api, mockserver, jevalan):
    bundled = api.flows()
    with mockserver.new_sandbox() as other:
        other.jevalan.remove_flow("mail-desk")
        assert api.flows() == bundled
    jevalan.add_flow("x", flow(rule("true")))
    jevalan.remove_signal("spam")
    jevalan.remove_capability("text.language")
    assert (list(api.flows()["invalid"]), list(api.capabilities()["capabilities"])) == (
        ["post-moderation"],
        ["command.risk"],
    )
    mockserver.reset()
    assert api.flows() == bundled


def test_a_snapshot_gives_the_same_bytes(api, mockserver, jevalan):
    def observe():
        with api.events() as events:
            greeting = events.take(8)
        decisions = [api.post("/v1/decide/command-guard", {"state": "ls"}).text for _ in range(3)]
        others = [api.post("/typesafe/v1/systemone", QUESTION), api.get("/v1/flows"), api.get("/v1/hub/capabilities")]
        return greeting, decisions, [response.text for response in others]

    mockserver.clock.freeze("2026-01-01T00:00:00Z")
    jevalan.answer("destructive", 0.9, times=2)
    jevalan.answer("destructive", 0.1)
    jevalan.set_latency("ollama", 5)
    jevalan.take_down("typesafe")
    jevalan.add_flow("mail-desk", flow(rule("true")))
    jevalan.add_flow("mail-desk", "broken", allow_invalid=True)
    jevalan.add_capability("a.b", manifest(input_schema={"$file": "s.json"}), schemas={"s.json": "true"})
    jevalan.remove_capability("text.language")
    api.decide("command-guard", "ls")
    snapshot = mockserver.snapshot()
    expected = observe()
    mockserver.restore(snapshot)
    assert observe() == expected
    assert ['"deny"' in text for text in expected[1]] == [True, False, False]


@pytest.mark.parametrize(
    "fixtures",
    [
        {"root": "."},
        {"daemon": "config.yaml"},
        {"daemon": {"flows_dir": "."}},
        {"daemon": {"hub": {"signals_dir": ""}}},
        {"daemon": {"hub": {"capabilities_dir": "."}}},
        {"daemon": {"backends": {"ollama": {"url": "http://127.0.0.1:1"}}}, "forward": ["ollama"]},
    ],
)
def test_fixtures_that_are_sent_may_not_name_a_path_or_forward(mockserver, fixtures):
    with pytest.raises(MockServerError, match="only a fixtures file that is named at start-up"):
        mockserver.use_fixtures(jevalan=fixtures)
