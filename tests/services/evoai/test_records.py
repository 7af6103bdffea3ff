"""Each place that must know a stored record does. These fail for a new record, or a new field, until it is whole."""

import json
from dataclasses import fields

import pytest

from mockserver.documents.document import UserDocument
from mockserver.services.evoai import model, stored
from mockserver.services.evoai.service import EvoAIService
from mockserver.services.evoai.variations import _as_leftover
from tests.support import http

SERVICE = EvoAIService()
RECORDS = [each for each in vars(model).values() if getattr(each, "_fields", ())[:2] == ("id", "order")]
NOT_MADE_BY_CLIENTS = {model.Key, model.Workspace, model.Agent}
TEXT = {"name": "a.md", "text": "Текст"}
MESSAGE = {"query": "q", "answer": "a", "files": ["a.md"], "feedback": {"rating": "like", "content": "c"}}
AGENT = {
    "name": "Agent",
    "keys": ["agent"],
    "files": [{"name": "a.md", "user": "anna", "content_base64": "YQ=="}],
    "conversations": [{"user": "anna", "messages": [MESSAGE]}],
}
BASE = {"name": "Base", "tags": ["Tag"], "documents": [TEXT]}
ONE_OF_EACH = {"workspaces": [{"name": "w", "tags": [{"name": "Tag"}], "knowledge_bases": [BASE], "agents": [AGENT]}]}


def load(data):
    return SERVICE.load(UserDocument(json.loads(json.dumps(data)), SERVICE.fixtures_schema, "fixtures"))


def first(state, kind):
    found = [row for table in state.store.tables() for row in table.rows if type(row) is kind]
    assert found, f"add a {kind.__name__} to ONE_OF_EACH"
    return found[0]


def comparable(record):
    """Orders are given anew on loading, and a compiled schema equals only itself."""
    if hasattr(record, "_asdict"):
        return {
            name: comparable(each) for name, each in record._asdict().items() if name not in ("order", "inputs_schema")
        }
    return [comparable(each) for each in record] if isinstance(record, (list, tuple)) else record


@pytest.mark.parametrize("kind", RECORDS, ids=lambda kind: kind.__name__)
def test_a_record_is_kept_by_snapshots_has_a_kind_and_is_compared_by_exploring(kind):
    state = load({"version": 1, **ONE_OF_EACH})
    record = first(state, kind)
    assert comparable(first(load(SERVICE.export_later(state)()), kind)) == comparable(record)
    if kind not in NOT_MADE_BY_CLIENTS:
        assert state.kind_of(record.id) in {each.kind for each in SERVICE.contract.operations.values()}
    if kind not in {*NOT_MADE_BY_CLIENTS, model.Message}:  # a second message is judged as paying twice
        leftover = _as_leftover(record, "")
        assert leftover, f"describe a {kind.__name__} in variations.py"
        assert leftover.kind == state.kind_of(record.id)


@pytest.mark.mockserver(evoai=ONE_OF_EACH)
def test_the_readers_classes_have_the_fields_that_the_control_api_sends(mockserver):
    def assert_whole(record, item):
        keys = {key.removesuffix("_base64") for key in item} - {"message_count"}  # that one is for brief listings
        assert {each.name for each in fields(record)} - {"extra"} == keys
        for name, sent in item.items():
            inner = getattr(record, name, None)
            for each, part in zip(inner, sent, strict=True) if isinstance(inner, list) else [(inner, sent)]:
                if type(each).__module__ == stored.__name__:
                    assert_whole(each, part)

    for path in ("workspaces", "agents", "knowledge-bases", "documents", "conversations", "files", "tags", "feedback"):
        [item] = http().get(f"{mockserver.control_url}/sandboxes/{mockserver.name}/evoai/{path}").json()["items"]
        [record] = getattr(mockserver.evoai, path.replace("-", "_"))()
        assert_whole(record, item)
