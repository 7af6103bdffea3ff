"""What fails a test by default, each case beside its twin that passes."""

import re

import pytest

from mockserver import MockServerError, connect
from mockserver.documents.document import UserDocument
from mockserver.services.jevalan.service import JevalanService
from tests.services.jevalan.support import CHOICE, NOUL, QUESTION, YES_NO, Api, envelope, flow, manifest, rule

GUARD = "/v1/decide/command-guard"
RISK = envelope("command.risk", {"command": "ls"})
DRAFT = {"flow": "x", "yaml": flow(NOUL | {"out": YES_NO}), "input": "text", "transport": "live"}
BROKEN = {"flows": {"x": "start: ["}, "signals": {"s": "{}"}, "capabilities": {"a.b": "["}}
DECLARED = BROKEN | {"allow_invalid": {"flows": ["x"], "signals": ["s"], "capabilities": ["a.b"]}}


@pytest.fixture(scope="module")
def remote(sidecar):
    with connect(sidecar.control_url).new_sandbox() as sandbox:
        yield sandbox


@pytest.fixture(params=["in process", "sidecar"])
def sandbox(request):
    chosen = request.getfixturevalue("mockserver" if request.param == "in process" else "remote")
    chosen.start_from(keep_problems=False)
    return chosen


def taken_problems(sandbox):
    """Gives the problems by kind and text, and starts clean."""
    problems = sandbox.problems()
    sandbox.start_from(keep_problems=False)
    return problems


MISTAKES = [
    ("/v1/decide/comand-guard", {"state": "ls"}, 'did you mean "command-guard"?'),
    ("/olama/v1/systemone", QUESTION, 'did you mean "ollama"?'),
    ("/v1/v1/decide/command-guard", {"state": "ls"}, "no such path"),
    (GUARD, {"input": "ls"}, "falta «state»"),
    (GUARD, {"state": "x" * 70_000}, "at most 64 KiB"),
    (GUARD, {"state": None}, "ollama refused the request: 400 state: must be"),
    ("/v1/decide/review-mood", {"state": 5}, "typesafe refused the request: 422"),
    ("/v1/systemone", QUESTION | {"model": ""}, "model is required"),
    ("/typesafe/v1/systemone", {}, "Field required"),
    ("/v1/hub", RISK | {"capability": "command.rsk"}, 'did you mean "command.risk"?'),
    ("/v1/hub", RISK | {"capability_version": "2"}, "está en la versión 1"),
    ("/v1/hub", RISK | {"input": {"cmd": "ls"}}, '"command" is a required property'),
    ("/v1/hub", RISK | {"protocol_version": "1"}, "protocol_version debe ser"),
    ("/v1/flows/validate", {"flow": "x"}, "missing field `yaml`"),
    ("/v1/flows/draft/run", DRAFT | {"transport": "dry"}, "use live, replay or record"),
    ("/v1/flows/draft/run", DRAFT | {"input": " "}, "state must not be empty"),
]


@pytest.mark.parametrize("fault", [None, 503])
def test_a_mistake_is_blamed_even_behind_a_fault_and_the_advice_excuses_it(sandbox, fault):
    for path, body, reason in MISTAKES:
        if fault:
            sandbox.jevalan.fail(fault, optional=True)
        Api(sandbox.jevalan.url).post(path, body)
        (problem,) = sandbox.problems()
        assert (problem.kind, reason in problem.text) == ("mistake", True), problem.text
        exec(problem.text.rpartition("on purpose, add ")[2], {"jevalan": sandbox.jevalan})
        assert taken_problems(sandbox) == []


@pytest.mark.parametrize("fault", [None, 503])
def test_a_wrong_token_is_blamed(sandbox, fault):
    sandbox.jevalan.require_token("s3")
    if fault:
        sandbox.jevalan.fail(fault)
    api = Api(sandbox.jevalan.url)
    api.get("/")
    api.get("/healthz")
    api.request("HEAD", "/v1/flows", headers={"Authorization": "Bearer s3"})
    assert sandbox.problems() == []
    api.get("/v1/flows")
    assert [each.kind for each in taken_problems(sandbox)] == ["mistake"]


@pytest.mark.parametrize("arrange", [lambda j: j.take_down("ollama"), lambda j: j.reply("ollama", {"answers": {}})])
def test_an_outage_or_a_script_does_not_hide_a_request_that_the_backend_refuses(api, mockserver, jevalan, arrange):
    arrange(jevalan)
    api.decide("command-guard", "ls")
    assert mockserver.problems() == []
    api.decide("command-guard", None)
    assert [each.kind for each in taken_problems(mockserver)] == ["mistake"]


def replace_version(jevalan):
    jevalan.add_capability("command.risk", manifest({"flow": "command-guard"}, version="2"))


def add_and_remove_an_invalid_flow(jevalan):
    jevalan.add_flow("x", "[", allow_invalid=True)
    jevalan.remove_flow("x")


FROM_STATE = [
    (lambda j: j.remove_flow("command-guard"), GUARD, {"state": "ls"}, "unknown_flow"),
    (lambda j: j.remove_flow("command-guard"), "/v1/hub", RISK, "unknown_capability"),
    (lambda j: j.remove_capability("command.risk"), "/v1/hub", RISK, "unknown_capability"),
    (lambda j: j.add_flow("x", "[", allow_invalid=True), "/v1/decide/x", {"state": 1}, "unknown_flow"),
    (add_and_remove_an_invalid_flow, "/v1/decide/x", {"state": 1}, "unknown_flow"),
    (replace_version, "/v1/hub", RISK, "version_mismatch"),
    (lambda j: j.reply("ollama", status=400), "/v1/systemone", QUESTION, "backend_refused"),
    (lambda j: j.reply("ollama", status=401), "/v1/systemone", QUESTION, None),
    (lambda j: j.reply("ollama", status=413), "/v1/systemone", QUESTION, None),
    (lambda j: j.reply("typesafe", status=422), "/v1/decide/review-mood", {"state": "x"}, "node_failed"),
    (lambda j: j.reply("detector", {}), "/v1/hub", envelope("text.language", {"text": ""}), "invalid_decision"),
    (lambda j: None, "/v1/flows/validate", {"flow": "x", "yaml": "["}, "invalid_flow"),
    (lambda j: None, "/v1/flows/draft/run", DRAFT | {"yaml": "["}, "invalid_flow"),
    (lambda j: None, "/v1/flows/draft/run", DRAFT | {"transport": "replay"}, "node_failed"),
]


@pytest.mark.parametrize("carry", ["as it is", "behind a fault", "starting point", "snapshot"])
def test_what_comes_from_state_or_a_script_is_no_mistake(api, mockserver, jevalan, carry):
    for arrange, path, body, error in FROM_STATE:
        arrange(jevalan)
        if carry == "behind a fault":
            jevalan.fail(503, times=1)
            assert api.post(path, body).status_code == 503
        elif carry == "starting point":
            mockserver.save_starting_point("here")
            mockserver.start_from("here")
        elif carry == "snapshot":
            snapshot = mockserver.snapshot()
            mockserver.start_from(keep_problems=False)
            mockserver.restore(snapshot)
        api.post(path, body)
        assert (jevalan.calls()[-1].error, taken_problems(mockserver)) == (error, [])


def test_a_request_that_a_fault_answers_uses_nothing(api, mockserver, jevalan):
    mockserver.clock.freeze()
    jevalan.answer("destructive", 1, times=1, optional=True)
    before = mockserver.snapshot()
    jevalan.fail(503)
    api.post(GUARD, {"state": "ls"})
    api.post("/v1/systemone", QUESTION)
    assert (mockserver.snapshot(), jevalan.received("ollama"), jevalan.decisions()) == (before, [], [])


@pytest.mark.parametrize(
    ("name", "node"),
    [
        ("destructive", NOUL | {"out": YES_NO}),
        ('say "ñ"\n', CHOICE | {"out": {"cat": "y", "dog": "n"}}),
    ],
)
def test_an_unscripted_question_fails_with_the_line_to_add(sandbox, name, node):
    def decide():
        sandbox.jevalan.add_flow("mine", flow(start=name, nodes={name: node}))
        return Api(sandbox.jevalan.url).decide("mine", "shred /")["outcome"]

    outcome = decide()
    (problem,) = taken_problems(sandbox)
    assert problem.kind == "unanswered"
    exec(re.search(r"jevalan\.answer\(.*", problem.text)[0], {"jevalan": sandbox.jevalan})
    assert (decide(), sandbox.problems()) == (outcome, [])


def test_an_unscripted_provider_fails_unless_it_is_down_or_late(api, mockserver, jevalan):
    def problems_after(arrange):
        jevalan.add_capability("a.b", manifest())
        arrange()
        api.hub("a.b", {})
        return taken_problems(mockserver)

    (problem,) = problems_after(lambda: None)
    assert (problem.kind, 'jevalan.reply("helper", {})' in problem.text) == ("unanswered", True)
    assert problems_after(lambda: jevalan.take_down("helper")) == []
    assert problems_after(lambda: jevalan.set_latency("helper", 1000)) == []


def test_an_answer_that_comes_too_late_need_not_be_scripted(api, jevalan):
    jevalan.set_latency("ollama", 5000)
    assert api.post("/v1/systemone", QUESTION).status_code == 502


def test_each_bundled_question_has_a_fallback(api):
    outcomes = [api.decide(name, {"text": "hi"})["outcome"] for name in ("command-guard", "mail-desk", "review-mood")]
    assert outcomes == ["allow", "assigned", "publish"]
    assert api.decide("post-moderation", {"text": "hi"})["path"][0]["answer"] == {"rudeness": 0.0, "spam": 0.0}


def down_and_up(jevalan, **options):
    jevalan.take_down("ollama", **options)
    jevalan.bring_up("ollama")


def slow_and_quick(jevalan, **options):
    jevalan.set_latency("ollama", 9, **options)
    jevalan.set_latency("ollama", 0)


UNMET = [
    (lambda j, **o: j.answer("mood", 1, **o), '"mood" was never asked for'),
    (lambda j, **o: j.answer("destructive", 1, times=3, **o), '"destructive" was used 1 of 3 times'),
    (lambda j, **o: j.reply("ollama", status=503, times=2, **o), '"ollama" was used 1 of 2 times'),
    (lambda j, **o: j.take_down("typesafe", **o), '"typesafe" was taken down, and nothing called it'),
    (down_and_up, '"ollama" was taken down, and nothing called it'),
    (lambda j, **o: j.set_latency("detector", 5, **o), '"detector" was given a latency of 5 ms'),
    (slow_and_quick, '"ollama" was given a latency of 9 ms'),
]


def test_what_is_arranged_must_happen_unless_it_is_optional_or_a_default(sandbox):
    def problems_of_a_decision():
        Api(sandbox.jevalan.url).decide("command-guard", "ls")
        return taken_problems(sandbox)

    for arrange, text in UNMET:
        arrange(sandbox.jevalan)
        (problem,) = problems_of_a_decision()
        assert (problem.kind, text in problem.text) == ("unmet", True), problem.text
        arrange(sandbox.jevalan, optional=True)
        assert problems_of_a_decision() == []
        arrange(sandbox.jevalan)
        sandbox.save_starting_point("arranged")
        sandbox.start_from("arranged")
        assert problems_of_a_decision() == []


def test_a_starting_point_is_exact_and_no_test_changes_it(api, mockserver, jevalan):
    mockserver.clock.freeze()
    jevalan.answer("destructive", 0.9, times=2)
    jevalan.add_signal("has_link", "[", allow_invalid=True)
    api.decide("command-guard", "ls")
    saved = mockserver.snapshot()
    mockserver.save_starting_point("here")
    for _ in range(2):
        mockserver.start_from("here")
        assert mockserver.snapshot() == saved
        # It still serves with the signal that it was loaded with, which no snapshot could carry.
        assert api.decide("post-moderation", {})["outcome"] == "publish"
        assert [api.decide("command-guard", "ls")["outcome"] for _ in range(2)] == ["deny", "allow"]
        jevalan.remove_flow("post-moderation")
        jevalan.take_down("ollama", optional=True)
    mockserver.start_from(keep_problems=False)


def warnings_of(fixtures):
    service = JevalanService()
    return service.load(UserDocument({"version": 1} | fixtures, service.fixtures_schema, "fixtures")).warnings()


def test_only_undeclared_invalid_files_are_warned_of():
    assert [warning.rpartition("allow_invalid: ")[2] for warning in warnings_of(BROKEN)] == [
        '{signals: ["s"]}',
        '{flows: ["x"]}',
        '{capabilities: ["a.b"]}',
    ]
    assert warnings_of(DECLARED) == []


def test_a_snapshot_keeps_which_files_are_invalid_on_purpose(mockserver, jevalan):
    mockserver.use_fixtures(jevalan=DECLARED)
    jevalan.add_flow("y", "[", allow_invalid=True)
    saved = mockserver.snapshot()["jevalan"]
    assert (saved["allow_invalid"]["flows"], warnings_of(saved)) == (["x", "y"], [])
    assert len(warnings_of(saved | {"allow_invalid": {"flows": ["x"]}})) == 3

    del saved["allow_invalid"], saved["signals"]  # as version 0.1.0 saved it
    assert warnings_of(saved) == []


def test_a_request_for_a_flow_that_is_invalid_by_accident_is_blamed(api, mockserver):
    mockserver.use_fixtures(jevalan=DECLARED)
    api.decide("x", 1)
    assert mockserver.problems() == []
    saved = mockserver.snapshot()
    saved["jevalan"]["allow_invalid"] = {}
    mockserver.restore(saved)
    api.decide("x", 1)
    (problem,) = taken_problems(mockserver)
    assert "it is invalid: YAML inválido" in problem.text


@pytest.mark.parametrize(
    ("on", "match", "message"),
    [
        ("POST /v1/decide/comand-guard", {}, 'did you mean "command-guard"'),
        ("POST /olama/v1/systemone", {}, 'did you mean "ollama"'),
        ("decide", {"json": {"flow": "command-guard"}}, "json.flow has no value"),
        ("askHub", {"json": {"capability": "comand.risk"}}, 'did you mean "command.risk"'),
        (None, {"json": {"capability": "nothing.like.it"}}, "json.capability has no value"),
        ("askHub", {"json": {"input": {"comand": "ls"}}}, 'did you mean "command"'),
    ],
)
def test_a_match_that_no_request_could_meet_raises(jevalan, on, match, message):
    with pytest.raises(MockServerError, match=message):
        jevalan.assert_not_called(on, **match)


def test_a_match_may_name_what_was_removed_or_is_invalid(jevalan):
    jevalan.remove_flow("command-guard")
    jevalan.add_flow("x", flow(rule("(")), allow_invalid=True)
    jevalan.assert_not_called("POST /v1/decide/command-guard")
    jevalan.assert_not_called("POST /v1/decide/x")
    jevalan.assert_not_called("askHub", json={"capability": "command.risk", "input": {"command": "ls"}})
