"""Each defect is planted between the run and the fake, and must be reported under the right name."""

import json
from dataclasses import replace

import pytest

from mockserver.conformance.reports import conform_lines
from tests.conformance.support import Reply, failures, on_reply, own_fake, rewrite, run, with_defect

pytestmark = pytest.mark.mockserver(strict=False)  # a conformance run errs on purpose

JSON = {"content-type": "application/json"}


def error(status, code):
    return Reply(status, json.dumps({"error": {"code": code, "message": "-"}}).encode(), JSON)


def on_request(change):
    return lambda request, send: send(change(request))


def key_swap(old, new, path=""):
    def change(request):
        is_aimed = request.headers.get("Authorization") == old and path in request.path
        return replace(request, headers=request.headers | {"Authorization": new}) if is_aimed else request

    return on_request(change)


def fields(method, change):
    def on_body(request):
        return replace(request, body=json.dumps(change(json.loads(request.body))).encode())

    return on_request(lambda request: on_body(request) if request.method == method else request)


def second_delete_is_404(request, send):
    is_gone = request.method == "DELETE" and send(replace(request, method="GET")).status == 404
    return error(404, "not_found") if is_gone else send(request)


def draft_is_published():
    drafts = {}

    def defect(request, send):
        reply = send(request)
        if request.path == "/v1/flows/validate":
            drafts[reply.data["flow"]["name"]] = reply.data["flow"]
        is_list = request.path == "/v1/flows"
        return reply.having(reply.data | {"flows": reply.data["flows"] | drafts}) if is_list else reply

    return defect


def status(number):
    return lambda reply: replace(reply, status=number)


def media_type(name):
    return lambda reply: replace(reply, headers=reply.headers | {"content-type": name})


def without_first_item(reply):
    return reply.having(reply.data | {"items": reply.data["items"][1:]})


BY_RULE = {
    "wrong-kind-of-key-accepted": (
        "E1-agent-key",
        key_swap("Bearer evo_agent_test", "Bearer evo_kb_test", "/knowledge"),
    ),
    "switch-ignored": ("E2-agent-switch", on_reply(" 403$", status(200))),
    "times-with-an-offset": ("E3-ids-and-times", rewrite(rb'Z"', b'+00:00"')),
    "list-has-another-media-type": ("E3-ids-and-times", on_reply("", media_type("application/json-seq"))),
    "creating-gives-200": ("E4-create-and-delete", on_reply(" 201$", status(200))),
    "unknown-field-accepted": (
        "E5-strict-body",
        fields("POST", lambda body: {name: value for name, value in body.items() if name == "name"}),
    ),
    "details-left-out": ("E5-strict-query", on_reply(" 400$", lambda _: error(400, "invalid_request"))),
    "patch-clears-what-was-not-sent": ("E6-partial-change", fields("PATCH", lambda body: {"description": ""} | body)),
    "malformed-id-gives-400": ("E7-malformed-id", on_reply(" 404$", lambda _: error(400, "invalid_request"))),
    "second-delete-gives-404": ("E8-repeated-delete", second_delete_is_404),
    "has-more-never-ends": ("E9-bases", rewrite(b'"has_more":false', b'"has_more":true')),
    "cursor-skips-an-item": ("E10-conversations", on_reply("cursor=", without_first_item)),
    "flat-errors": ("E11-error-shape", on_reply(" 401$", lambda reply: reply.having(reply.data["error"]))),
    "throttling-has-another-code": ("E12-chat-runs", rewrite(b"rate_limited", b"credits_exhausted")),
    "no-time-of-return": ("E13-credits", on_reply(" 429$", lambda _: error(429, "credits_exhausted"))),
    "limits-confused": ("E14-storage-limit", rewrite(b"storage_limit", b"document_limit")),
    "stream-never-closed": ("chat-stream", rewrite(b'"message_end"', b'"ping"')),
    "token-not-needed": ("J1-token", key_swap(None, "Bearer conform-token")),
    "unknown-flow-gives-400": ("J2-unknown-flow", on_reply(" 404$", status(400))),
    "draft-is-published": ("J4-drafts-publish-nothing", draft_is_published()),
    "hub-error-gives-404": ("J5-hub-errors", on_reply("/v1/hub 200", status(404))),
}

BY_CHECK = {
    "response-field-missing": ("getAgent", "response_schema_conformance", rewrite(b'"opening_statement"', b'"x"')),
    "crash": ("listFeedback", "not_a_server_error", on_reply("limit=100", lambda _: error(500, "internal_error"))),
    "undocumented-status": ("getAgent", "status_code_conformance", on_reply(" 200$", status(203))),
    "another-media-type": ("getAgent", "content_type_conformance", on_reply("", media_type("application/x.a+json"))),
    "no-key-needed": ("listTags", "ignored_auth", key_swap(None, "Bearer evo_kb_test")),
    "bound-not-enforced": (
        "listChunks",
        "negative_data_rejection",
        on_request(lambda request: replace(request, path=request.path.replace("limit=101", "limit=100"))),
    ),
    "valid-input-refused-beside-an-exception": (
        "createTextDocument",
        "positive_data_acceptance",
        lambda request, send: error(400, "invalid_request") if b"0" * 255 in request.body else send(request),
    ),
    "405-without-allow": ("getAgent", "unsupported_method", on_reply(" 405$", lambda r: replace(r, headers=JSON))),
    "always-throttled": ("createTag", "rate_limited", on_reply(" 201$", lambda _: error(429, "rate_limited"))),
}


@pytest.mark.parametrize(("rule", "defect"), BY_RULE.values(), ids=BY_RULE)
def test_a_rule_catches(mockserver, rule, defect):
    with with_defect(own_fake(mockserver, "jevalan" if rule.startswith("J") else "evoai"), defect) as target:
        report = run(target, rule)
    assert failures(report) == {(rule, rule)}
    assert report.results[0].findings[0].message.startswith("expected ")
    assert not report.passed


@pytest.mark.parametrize(("operation", "check", "defect"), BY_CHECK.values(), ids=BY_CHECK)
def test_a_generated_request_catches(mockserver, operation, check, defect):
    with with_defect(own_fake(mockserver, "evoai"), defect) as target:
        report = run(target, operation)
    assert (operation, check) in failures(report)
    assert not report.passed


def test_the_proxy_alone_causes_no_failure(mockserver):
    rules = [rule for rule, _ in BY_RULE.values()]
    for service, names in (("evoai", [each for each in rules if each[0] != "J"]), ("jevalan", rules[-4:])):
        with with_defect(own_fake(mockserver, service), on_request(lambda request: request)) as target:
            report = run(target, *names, *(["getAgent", "listTags"] if service == "evoai" else []))
        assert report.passed, "\n".join(conform_lines(report))


def test_an_operation_that_never_succeeds_is_not_checked_and_fails_the_run(mockserver, evoai):
    evoai.fail("not_found", on="getKnowledgeBase")
    report = run(own_fake(mockserver, "evoai"), "getKnowledgeBase", "getAgent")
    assert [result.status for result in report.results] == ["passed", "not checked"]
    assert not report.passed


def test_a_stream_of_events_that_drops_is_caught(mockserver, jevalan):
    jevalan.fail("websocket_drop", on="streamEvents", after_frames=2)
    assert failures(run(own_fake(mockserver, "jevalan"), "J6-snapshot")) == {("J6-snapshot", "J6-snapshot")}
