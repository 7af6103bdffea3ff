"""Spoilt contracts and bindings are refused with an error of ours, or else load and serve without a crash."""

import copy
import json
from contextlib import suppress
from functools import cache
from urllib.parse import urlencode

from hypothesis import given, seed
from hypothesis import strategies as st

from mockserver import MockServerError
from mockserver.documents.yamltree import load_bundled
from mockserver.openapi.samples import sample
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.journal import Journal
from mockserver.runtime.table import Storage
from mockserver.runtime.world import Baseline, World
from mockserver.services.evoai.adoption import adopt, notices, writing
from mockserver.services.evoai.adoption.service import VendorEvoAI
from mockserver.services.evoai.service import EvoAIService
from mockserver.wire.reply import Refusal
from tests.formats.spoiling import places
from tests.services.evoai.adoption.support import COLLECTIONS, LIBRARIES

WORDS = ["$ref", "#", "#/paths", "type", "object", "array", "string", "null", "properties", "items", "allOf", "oneOf"]
WORDS += ["enum", "required", "in", "path", "body", "name", "id", "schema", "field", "values", "query", "/{a}", ""]
JUNK = st.recursive(
    st.none() | st.booleans() | st.sampled_from([*WORDS, 0, -1, 1.5, 10**19, "listTags", "sendMessage", "status"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=2),
    max_leaves=4,
)


def spoilt(document, data):
    document = copy.deepcopy(document)
    for _ in range(data.draw(st.integers(1, 3), label="changes")):
        found = dict(places(document))
        path = data.draw(st.sampled_from(list(found)), label="place")
        found[path][path[-1]] = data.draw(JUNK, label="value")
    return json.dumps(document)


@cache
def fixtures():
    return EvoAIService().load_file(None)


def call_everything(service):
    """Each operation once, with every field that it has and the ids of real objects."""
    state = World(Baseline({"evoai": fixtures()}, 0), Storage(), Journal()).states["evoai"]
    base = state.bases(state.workspaces().rows[0].id).rows[0]
    document, message = state.documents(base.id).rows[0], state.all_messages(state.agents().rows[0].id).rows[0]
    real = {"knowledge_base_id": base.id, "document_id": document.id, "chunk_id": state.chunks(document.id).rows[0].id}
    real |= {"message_id": message.id, "conversation_id": message.conversation_id, "user": message.user}
    for binding in sorted(service.adoption.bindings, key=lambda each: each.endpoint.method == "DELETE"):
        endpoint, sent = binding.endpoint, {"path": {}, "query": {}, "header": {}, "body": {}}
        for leaf in (leaf for leaf in binding.inputs if len(leaf.path) == 1):
            own = binding.links[leaf.key].field if leaf.key in binding.links else None
            if own != "cursor":
                sent[leaf.place][leaf.path[0]] = real.get(own) or sample(leaf.schema)
        path = endpoint.path
        for name, value in sent["path"].items():
            path = path.replace(f"{{{name}}}", str(value))
        key = "evo_agent_test" if binding.target and binding.target.as_agent else "evo_kb_test"
        headers = sent["header"] | {"authorization": f"Bearer {key}", "content-type": endpoint.media}
        headers = {name.lower().encode(): str(value).encode() for name, value in headers.items()}
        exchange = Exchange(
            "evoai", service.contract, endpoint.method, path, urlencode(sent["query"]).encode(), headers, 0
        )
        exchange.body = json.dumps(sent["body"]).encode() if endpoint.media else b""
        with suppress(Refusal):
            yield service.respond(state, exchange).status


def load_and_serve(*files):
    try:
        service = VendorEvoAI(*files)
    except MockServerError:
        return
    assert adopt.moves(service.adoption) + notices.notices(service.adoption)
    assert writing.bindings_file(service.adoption).replace("\n", "").isprintable()
    statuses = list(call_everything(service))
    assert 200 in statuses
    assert 500 not in statuses


@seed(1)
@given(st.sampled_from([COLLECTIONS, LIBRARIES]), st.data())
def test_a_spoilt_contract_loads_or_is_refused(tmp_path_factory, contract, data):
    file = tmp_path_factory.getbasetemp() / "spoilt.json"
    file.write_text(spoilt(load_bundled(contract), data))
    load_and_serve(file)


def test_spoilt_bindings_load_or_are_refused(tmp_path):
    (tmp_path / "good.yaml").write_text(writing.bindings_file(VendorEvoAI(LIBRARIES).adoption))

    @seed(1)
    @given(st.data())
    def check(data):
        (tmp_path / "b.json").write_text(spoilt(load_bundled(tmp_path / "good.yaml"), data))
        load_and_serve(LIBRARIES, tmp_path / "b.json")

    check()
