"""An endpoint with no counterpart in the model: checked like any other, and then answered by a script or with 501."""

from mockserver.openapi.contract import is_aimed_at
from mockserver.runtime.exchange import Exchange
from mockserver.services.evoai.adoption.matching.adoption import Adoption
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.serving.intake import Intake
from mockserver.services.evoai.adoption.serving.served import sides
from mockserver.services.evoai.adoption.serving.translation import admit
from mockserver.services.evoai.errors import not_found
from mockserver.services.evoai.handlers.bases import require_base
from mockserver.services.evoai.state import State
from mockserver.wire.reply import JSON_TYPE, Reply, own_error


class Unbound:
    def __init__(self, binding: Binding, adoption: Adoption) -> None:
        self._binding = binding
        self._intake = Intake(binding.endpoint)
        self._sides = sides(binding, adoption)
        self._ids = {key[1:-1]: link.field for key, link in adoption.proposer.path_ids(binding.endpoint).items()}

    def __call__(self, state: State, exchange: Exchange) -> Reply:
        key = state.keys().by_id.get(exchange.headers.get(b"authorization", b"")[7:].decode("latin-1"))
        is_agent = bool(key and key.agent_id)
        ids = {own: exchange.params[name] for name, own in self._ids.items() if own}
        call = admit(state, exchange, ids, as_agent=is_agent if is_agent in self._sides else not is_agent)
        self._intake.read(exchange)
        if "knowledge_base_id" in call.path and exchange.method != "DELETE":
            base = require_base(call)
            if "document_id" in ids and ids["document_id"] not in state.documents(base.id).by_id:
                raise not_found("document", ids["document_id"], f'the knowledge base "{base.name}"')
        for script in reversed(state.scripts):
            if is_aimed_at(script.operation, script.pinned, exchange.operation, exchange.params):
                script.was_asked = True
                exchange.note("scripted response")
                return Reply(script.operation.status, script.body, JSON_TYPE if script.body else ())
        endpoint = self._binding.endpoint
        return own_error(
            501,
            "unbound_operation",
            f"{endpoint.label} is not bound to the model ({self._binding.remark}); script its reply with "
            f'evoai.respond(json, on="{endpoint.method} {endpoint.path}") or POST /sandboxes/NAME/evoai/responses, '
            "or bind it in the file that `mockserver adopt` writes and pass that as --evoai-bindings",
        )
