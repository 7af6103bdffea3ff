"""No flow, capability, expression or fixtures file crashes the fake, and every reply fits the contract."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mockserver.documents.document import InvalidDocument, UserDocument
from mockserver.services.jevalan.service import JevalanService
from tests.services.jevalan.support import CHOICE, NOUL, QUESTION, SCORE, YES_NO, batch, flow, manifest, rule

quick = settings(
    max_examples=settings.default.max_examples,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
WORDS = ["a", "b", "y", "error", "0..1", "nan..inf", "rule", "batch", "score", "ollama", "$input/0", "$answer/a/p", ""]
WORDS += ["type", "when", "out", "$ref", "#", "$file", "signals.has_link", "true", "detector", "\0", "http://["]
texts = st.sampled_from(WORDS) | st.text(max_size=4)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 2**65) | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=4,
)
FLOW = flow(
    nodes={
        "a": batch(out={"error": "b"}, signals=["spam"]),
        "b": CHOICE | {"out": {"cat": "c", "dog": "d"}},
        "c": SCORE | {"out": {"0..2": "y"}},
        "d": rule("signals.has_link"),
    }
)


@st.composite
def spoiled(draw, document):
    """The document with one part replaced, renamed or removed."""
    if not isinstance(document, dict | list) or not document or draw(st.integers(0, 7)) == 7:
        return draw(values)
    if isinstance(document, list):
        return [draw(spoiled(document[0])), *document[1:]]
    key, action = draw(st.sampled_from(sorted(document))), draw(st.integers(0, 7))
    if action < 6:
        return document | {key: draw(spoiled(document[key]))}
    rest = {name: value for name, value in document.items() if name != key}
    return rest | ({draw(texts): document[key]} if action == 6 else {})


@pytest.mark.mockserver(strict=False)
@quick
@given(document=spoiled(json.loads(FLOW)), value=values)
def test_flows(api, document, value):
    text = json.dumps(document, ensure_ascii=False)
    assert api.validate(text)["ok"] == ("path" in api.draft(text, value, "record"))


@quick
@given(place=st.integers(0, len(FLOW)), noise=st.text("{}[]:,-?&*!|>'\"%@#\\\n\t \ufeff\x85a1", max_size=6))
def test_yaml(api, place, noise):
    reply = api.validate(FLOW[:place] + noise + FLOW[place + 1 :])
    assert reply["ok"] or reply["error"]


atoms = st.sampled_from(
    ["input", "input.a", "x", "answers", "1", "2u", "-1", "0.5", "'a{2}'", 'r"\\"', "b'\\xff'", "null"]
)
FORMS = ["{} + {}", "{} == {}", "({} in {})", "{}[{}]", "[{}, {}]", "{{{}: {}}}", "{}.map(x, {})", "{}.all(x, {})"]
FORMS += ["{}.matches({})", "true ? {} : {}", "-{} % {}", "timestamp({}) - duration({})", "{}.filter(x, {}) // c\n"]
expressions = st.recursive(
    atoms, lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner), max_leaves=6
)


@pytest.mark.mockserver(strict=False)
@quick
@given(when=expressions, value=values)
def test_expressions(api, when, value):
    reply = api.draft(flow(rule(when)), value)
    assert reply.get("outcome") in ("yes", "no") or reply["error"].startswith("a: ")


@quick
@given(entry=spoiled({"status": 200, "body": {"answers": {"a": {"type": "noul", "noul": 0.5, "confidence": 1}}}}))
def test_cassettes(api, entry):
    assert len(api.draft(flow(NOUL | {"out": YES_NO}), transport="replay", cassette={"a": entry})["path"]) == 1


@pytest.mark.mockserver(strict=False)
@quick
@given(body=spoiled(QUESTION | {"questions": {"n": NOUL | {"criteria": {"true": "t"}}, "c": CHOICE, "s": SCORE}}))
def test_system_one_requests(api, body):
    for backend in ("ollama", "typesafe"):
        response = api.post(f"/{backend}/v1/systemone", body)
        assert response.status_code in (400, 422) or response.json()["answers"].keys() == body["questions"].keys()


SCHEMA = {"properties": {"a": {"$ref": "#"}}, "items": {"pattern": "a"}, "anyOf": [{"minimum": 1}]}
PROVIDER = {"http": {"url": "http://127.0.0.1:1/"}, "abstain_when": "true"}


@pytest.mark.mockserver(strict=False)
@quick
@given(document=spoiled(json.loads(manifest(PROVIDER, input_schema=SCHEMA, requires={"env": ["A"]}))), value=values)
def test_capabilities(api, jevalan, document, value):
    jevalan.add_capability("a.b", json.dumps(document, ensure_ascii=False), allow_invalid=True)
    assert any("a.b" in listed for listed in api.capabilities().values())
    assert api.hub("a.b", value)["status"] == "error"


@pytest.fixture(scope="module")
def service():
    return JevalanService()


FIXTURES = {
    "version": 1,
    "root": ".",
    "token": "t",
    "daemon": {
        "backends": {"ollama": {"url": "http://127.0.0.1:1", "path": "/p", "timeout_ms": 1}},
        "routes": {"r": [{"backend": "ollama", "model": "m"}], "s": {"members": [{"backend": "ollama", "model": "m"}]}},
        "hub": {"allow_exec": True},
    },
    "flows": {"x": FLOW},
    "capabilities": {"a.b": manifest()},
    "answers": [{"question": "q", "answer": 1, "backend": "ollama"}],
    "replies": [{"target": "helper", "body": {}, "times": 1}],
    "latency_ms": {"ollama": 1},
    "resume": {"flows": {"revisions": {"x": 2}}},
}


@quick
@given(document=spoiled(FIXTURES))
def test_fixtures_load_or_say_where_they_are_wrong(service, tmp_path, document):
    path = tmp_path / "jevalan.yaml"
    if isinstance(document, dict):
        document["root"] = "."  # any other value would lead out of the test's own folder
    path.write_text(json.dumps(document, ensure_ascii=False), encoding="utf-8")
    try:
        fixtures = service.load(UserDocument.read(path, service.fixtures_schema))
    except InvalidDocument as error:
        assert all(":" in problem for problem in error.problems)
    else:
        assert all(isinstance(warning, str) for warning in fixtures.warnings())
