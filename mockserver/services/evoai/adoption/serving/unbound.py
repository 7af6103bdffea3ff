"""An endpoint that is not bound to the model: checked like any other, and then answered by a script or with 501."""

from mockserver.runtime.exchange import Exchange
from mockserver.services.evoai.adoption.adoption import Adoption
from mockserver.services.evoai.adoption.handles import swapped
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.serving.intake import Intake
from mockserver.services.evoai.adoption.serving.served import certain_ids, content_type, sides
from mockserver.services.evoai.adoption.serving.translation import admit
from mockserver.services.evoai.adoption.serving.undecided import not_served
from mockserver.services.evoai.adoption.writing import lines_to_confirm
from mockserver.services.evoai.errors import not_found
from mockserver.services.evoai.handlers import checks
from mockserver.services.evoai.handlers.bases import require_base
from mockserver.services.evoai.state import State
from mockserver.wire.reply import Refusal, Reply


class Unbound:
    def __init__(self, binding: Binding, adoption: Adoption) -> None:
        self._binding = binding
        self._reply = adoption.replies[binding].whole
        self._intake = Intake(binding.endpoint)
        self._sides = sides(binding, adoption)
        self._handles = adoption.handles
        self.ids = {} if binding.reading else certain_ids(binding, adoption)

    def respond(self, state: State, exchange: Exchange) -> Reply:
        key = checks.key_of(state, exchange)
        is_agent = bool(key and key.agent_id)
        ids = {own: exchange.params[name] for name, own in self.ids.items()}
        ids |= {own: swapped(ids[own]) for name, own in self.ids.items() if name in self._handles}
        call = admit(state, exchange, ids, as_agent=is_agent if is_agent in self._sides else not is_agent)
        self._intake.read(exchange)
        if "knowledge_base_id" in call.path and exchange.method != "DELETE":
            base = require_base(call)
            if "document_id" in self.ids.values() and call.path["document_id"] not in state.documents(base.id).by_id:
                raise not_found("document", call.path["document_id"], f'the knowledge base "{base.name}"')
        if script := state.take_response(exchange):
            exchange.note("scripted response")
            status = script.operation.status
            return Reply(status, script.body, content_type(self._binding.endpoint, status) if script.body else ())
        raise self._not_served(exchange)

    def _not_served(self, exchange: Exchange) -> Refusal:
        binding, endpoint = self._binding, self._binding.endpoint
        if binding.reading:
            reason = f"{endpoint.label} is undecided ({binding.remark})"
            return not_served(exchange, "undecided_operation", reason, lines_to_confirm(binding, self._reply))
        reason = (
            f"{endpoint.label} is not bound to the model ({binding.remark}); script its reply with "
            f'evoai.respond(json, on="{endpoint.method} {endpoint.path}") or POST /sandboxes/NAME/evoai/responses, '
            "or bind it in the file that `mockserver adopt` writes and pass that as --evoai-bindings"
        )
        return not_served(exchange, "unbound_operation", reason)
