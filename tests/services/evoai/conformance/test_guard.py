"""The fake stands in for a server that holds someone's data, and its journal says what reached it."""

from dataclasses import replace

import pytest

from mockserver.conformance.reports import conform_lines
from mockserver.conformance.target import MAX_PAID_CALLS, CannotCheck
from mockserver.services.evoai.conformance.support import (
    existing_conversation,
    existing_knowledge,
    new_base,
    new_message,
    new_tag,
)
from tests.conformance.support import (
    account_data,
    client_of,
    run,
    someones_evoai,
    with_defect,
)

pytestmark = pytest.mark.mockserver(strict=False)  # a conformance run errs on purpose


def test_a_whole_run_with_writes_and_chat_leaves_existing_data_untouched(mockserver):
    with mockserver.new_sandbox() as sandbox:
        before = account_data(sandbox)
        report = run(someones_evoai(sandbox.evoai, writes=True, chat=True))
        assert report.passed, "\n".join(conform_lines(report))
        assert account_data(sandbox) == before
    operations = [result for result in report.results if result.kind == "operation"]
    assert [result.name for result in operations if not result.successes] == []
    assert sum(result.withheld for result in operations) > 100


def test_by_default_only_reads_leave(evoai):
    methods = set()

    def watch(request, send):
        methods.add(request.method)
        return send(request)

    with with_defect(someones_evoai(evoai), watch) as target:
        report = run(target, "E4", "E8", "getDocument", "deleteDocument", "createTag", "sendMessage")
    assert methods <= {"GET", "OPTIONS"}
    assert {each.name: each.unchecked for each in report.results if each.kind == "operation"} == {
        "sendMessage": "needs --allow-chat",
        "getDocument": "",
        "deleteDocument": "needs --allow-writes",
        "createTag": "needs --allow-writes",
    }


def test_writes_alone_send_no_message_and_no_file(evoai):
    run(someones_evoai(evoai, writes=True), "E4", "chat", "uploadFile", "stopMessage")
    evoai.assert_called("createKnowledgeBase")
    for operation in ("sendMessage", "uploadFile"):
        evoai.assert_not_called(operation)


def test_a_write_that_names_an_existing_object_is_withheld(evoai):
    with client_of(someones_evoai(evoai, writes=True, chat=True)) as client:
        chunk, conversation = existing_knowledge(client), existing_conversation(client)
        theirs = {"knowledge_base_id": chunk["knowledge_base_id"]}
        their_tag = {"tag_id": client.get("listTags")["items"][0]["id"]}
        for name, fields in (
            ("deleteChunk", chunk),
            ("deleteKnowledgeBase", {"knowledge_base_id": theirs["knowledge_base_id"].upper()}),
            ("createTextDocument", {**theirs, "name": "a", "text": "a"}),
            ("attachTag", theirs | new_tag(client)),
            ("attachTag", new_base(client) | their_tag),
            ("sendMessage", {**conversation, "query": "a"}),
            ("deleteConversation", conversation),
        ):
            with pytest.raises(CannotCheck, match="did not create"):
                client.call(name, fields)
            evoai.assert_not_called(name)


def test_an_existing_object_that_creation_returns_is_not_deleted(evoai, kb):
    def return_the_first_tag(request, send):
        if request.method != "POST":
            return send(request)
        tags = send(replace(request, method="GET", body=b""))
        return replace(tags.having(tags.data["items"][0]), status=201) if tags.status == 200 else tags

    before = kb.get("/tags")
    with with_defect(someones_evoai(evoai, writes=True), return_the_first_tag) as target:
        run(target, "updateTag")
    assert kb.get("/tags") == before


def test_paid_calls_are_capped(evoai):
    with client_of(someones_evoai(evoai, writes=True, chat=True)) as client, pytest.raises(CannotCheck, match="most"):
        for _ in range(MAX_PAID_CALLS + 1):
            new_message(client)
    evoai.assert_called("sendMessage", times=MAX_PAID_CALLS)
