"""Replies fit the vendor's file: its examples, its formats and its media types."""

from dataclasses import replace
from uuid import UUID

import pytest

from tests.conformance.support import run, with_defect
from tests.services.evoai.adoption.support import COUNT, TEXT, fields, many, operation, page, target_of
from tests.support import NOBODY

THING = fields(id=TEXT, name=TEXT)
NAMED = fields("name", name=TEXT)
API_JSON = "application/vnd.api+json"


def answering(spec, status, media, **content):
    spec["responses"][status] = {"description": "", "content": {media: content}}
    return spec


def test_an_optional_field_is_sent_if_it_has_an_example_or_a_default(serve):
    made = fields(name=TEXT, job=TEXT, tier=COUNT | {"default": 2}, hue=TEXT, misfit=COUNT, error=TEXT)
    example = {"name": "x", "job": "j-1", "misfit": "many", "error": "It failed"}
    _, _, kb = serve(
        {"POST /datasets": answering(operation(NAMED, made), "200", "application/json", schema=made, example=example)}
    )
    assert kb.post("/datasets", name="a") == {"name": "a", "job": "j-1", "tier": 2}


def test_an_example_describes_a_reply_that_has_no_fields(serve):
    shown = {"type": "object", "example": {"dataset": {"id": "7", "title": "x", "plan": "free"}}}
    _, _, kb = serve({"POST /datasets": operation(NAMED, shown)})
    made = kb.post("/datasets", name="a")["dataset"]
    assert made == {"id": str(UUID(made["id"])), "title": "a", "plan": "free"}


def test_a_reply_that_would_not_fit_is_a_501_that_fails_the_test(serve):
    server, _, kb = serve({"POST /datasets": operation(NAMED, fields(name=TEXT | {"pattern": "^[a-z]+$"}))})
    assert kb.post("/datasets", name="abc") == {"name": "abc"}
    response = kb.request("POST", "/datasets", json={"name": "ABC"})
    assert (response.status_code, response.json()["mockserver_error"]["code"]) == (501, "unfit_reply")
    with pytest.raises(AssertionError, match=r"would not fit the contract \(name: "):
        server.verify()
    server.evoai.expect_refusal(501)


def test_an_error_takes_the_files_shape_where_ours_would_not_fit(serve):
    flat = fields("error", error=TEXT, status=COUNT) | {"additionalProperties": False}
    _, _, kb = serve(
        {"GET /datasets/{id}": answering(operation(reply=THING), "404", "application/problem+json", schema=flat)}
    )
    response = kb.request("GET", f"/datasets/{NOBODY}")
    assert (response.headers["content-type"], response.json()) == (
        "application/problem+json",
        {"error": "Не найдено", "status": 404},
    )


def test_an_error_that_cannot_fit_fails_the_test(serve):
    other = fields("error", error=fields("code", code={"enum": ["gone"]}))
    server, _, kb = serve(
        {"GET /datasets/{id}": answering(operation(reply=THING), "404", "application/json", schema=other)}
    )
    assert kb.request("GET", f"/datasets/{NOBODY}").status_code == 404
    with pytest.raises(AssertionError, match="not_found does not fit the contract"):
        server.verify()
    server.evoai.expect_refusal(404)


def test_the_declared_media_type_is_sent_and_conform_notices_another(serve, tmp_path):
    listing = answering(operation(reply=THING, operationId="bases"), "200", API_JSON, schema=page(THING))
    scripted = answering(operation(reply=THING), "200", API_JSON, schema=THING)
    server, _, kb = serve({"GET /datasets": listing, "GET /quota": scripted})
    server.evoai.respond({}, on="GET /v1/quota")
    assert [kb.request("GET", path).headers["content-type"] for path in ("/datasets", "/quota")] == [API_JSON] * 2

    def plain_json(request, send):
        reply = send(request)
        return replace(reply, headers={**reply.headers, "content-type": "application/json"})

    target = target_of(server, tmp_path / "contract.json")
    assert [each.status for each in run(target, "bases").results] == ["passed"]
    with with_defect(target, plain_json) as spoilt:
        assert [each.status for each in run(spoilt, "bases").results] == ["failed"]


def test_a_list_whose_items_show_nothing_of_ours_is_empty(serve):
    control = fields(label=TEXT)
    forms = many({"oneOf": [fields(line=control), fields(menu=control)]})
    _, agent, _ = serve({"GET /agent": operation(reply=fields(name=TEXT, input_form=forms))})
    assert agent.get("/agent")["input_form"] == []
