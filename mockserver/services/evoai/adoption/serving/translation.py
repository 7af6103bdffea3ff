"""One bound endpoint: the vendor's request in, our handler, the vendor's reply out."""

from typing import Any

import orjson

from mockserver.openapi.contract import EVENT_STREAM
from mockserver.runtime.exchange import Exchange
from mockserver.services.evoai.adoption.matching import ours
from mockserver.services.evoai.adoption.matching.adoption import Adoption
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.matching.ours import OurOperation
from mockserver.services.evoai.adoption.serving import owners
from mockserver.services.evoai.adoption.serving.extras import ABSENT, extras_of, keep
from mockserver.services.evoai.adoption.serving.inbound import Arguments, Inbound
from mockserver.services.evoai.adoption.serving.intake import Intake
from mockserver.services.evoai.adoption.serving.outbound import Outbound, dialect
from mockserver.services.evoai.adoption.serving.paging import VendorCall
from mockserver.services.evoai.adoption.serving.refusals import NOT_INDEXED, SAME_NAME, Refusals
from mockserver.services.evoai.adoption.serving.tagging import handle_with_tags
from mockserver.services.evoai.errors import ApiError, not_found
from mockserver.services.evoai.handlers import checks, views
from mockserver.services.evoai.handlers.call import Call, Result
from mockserver.services.evoai.handlers.stream import ChatReply
from mockserver.services.evoai.service import HANDLERS, encode
from mockserver.services.evoai.state import State
from mockserver.wire.reply import JSON_TYPE, Reply


class Translation:
    def __init__(self, binding: Binding, target: OurOperation, adoption: Adoption) -> None:
        self._binding = binding
        self._target = target
        self._intake = Intake(binding.endpoint)
        self._refusals = Refusals(binding)
        shapes = adoption.shapes.by_kind[target.kind]
        echoed = {leaf.key for shape in shapes for leaf in shape.fields.values() if not shape.source(leaf)}
        self._inbound = Inbound(binding, target, echoed)
        uploads = [each for each in adoption.bindings if each.target and each.target.kind == "File"]
        self._shares_files = not any(each.leaf_for("user") for each in uploads)
        whole, frames = adoption.replies[binding]
        entries = whole.items.values() if whole and target.operation.id == "listMessages" else ()
        shown = {link.field for entry in entries for link in entry.links.values()}
        self._by_speaker = "role" in shown and "query" not in shown
        self._whole = None if whole is None else Outbound(whole)
        self._frames = [Outbound(frame) for frame in frames]

    def __call__(self, state: State, exchange: Exchange) -> Reply:
        # An id in the path can meet a switch that is off before validation; one in the body, only after it.
        links = {name: self._binding.links.get(f"{{{name}}}") for name in exchange.params}
        admit(
            state,
            exchange,
            {link.field: exchange.params[name] for name, link in links.items() if link and link.field},
            as_agent=self._target.as_agent,
        )
        try:
            sent = self._intake.read(exchange)
        except ApiError as error:
            raise self._refusals.translated(error) from None
        try:
            request = self._inbound.translate(sent)
            state.storage.require_room(len(exchange.body))
            call = self._call(state, exchange, request)
            result = self._handle(call)
        except ApiError as error:
            raise self._refusals.translated(self._inbound.renamed(error)) from None
        if request.unknown:
            exchange.note(f"no effect on the model: {', '.join(request.unknown)}")
        return self._reply(call, request, result)

    def _call(self, state: State, exchange: Exchange, request: Arguments) -> VendorCall:
        args, endpoint = request.args, self._binding.endpoint
        ids = {name: args[name] for name in ours.ID_OF.values() if name in args}
        admitted = admit(state, exchange, ids, as_agent=self._target.as_agent)
        call = VendorCall(state, admitted.workspace, admitted.path, admitted.now)
        call.args, call.binding, call.listing, call.names_user = args, self._binding, request.listing, "user" in args
        call.by_speaker = self._by_speaker
        if self._target.as_agent:
            call.agent = admitted.agent
            if args.get("agent_id", call.agent.id) != call.agent.id:
                raise not_found("agent", args["agent_id"], "the key")
            if "user" not in args:
                args["user"] = owners.user_of(call, args)
            owners.lend_files(call, all_are_shared=self._shares_files)
            message = state.all_messages(call.agent.id).by_id.get(args.get("message_id", ""))
            if message and args.get("conversation_id", message.conversation_id) != message.conversation_id:
                call.path = {**call.path, "message_id": owners.NOBODY}
        asks_for_events = EVENT_STREAM.encode() in exchange.headers.get(b"accept", b"")
        if endpoint.only_streams or (
            endpoint.streams and asks_for_events and not self._binding.leaf_for("response_mode")
        ):
            args["response_mode"] = "streaming"
        return call

    def _handle(self, call: VendorCall) -> Result:
        self._refuse_conflicts(call)
        if "tags" in call.args:
            return handle_with_tags(call, self._target, self._binding.endpoint.method)
        if self._target.action == "stop" and "message_id" not in call.args:
            _stop_conversation(call)
            return None
        if self._target.operation.id == "listTags":  # ours is not paged
            table = call.state.tags(call.workspace.id)
            return call.page(table, table.rows, views.tag)
        return HANDLERS[self._target.operation.id](call)

    def _refuse_conflicts(self, call: Call) -> None:
        """The two rules that a file states by giving an operation a 409."""
        state, kind, path = call.state, self._target.kind, call.path
        tables: dict[str, Any] = {"KnowledgeBase": state.bases, "Tag": state.tags}
        if kind in tables and "name" in call.args and (code := self._refusals.conflict(SAME_NAME)):
            table, own = tables[kind](call.workspace.id), path.get(ours.ID_OF[kind])
            is_taken = any(row.name == call.args["name"] and row.id != own for row in table.rows)
            if is_taken and (own is None or own in table.by_id):
                raise self._refusals.error(code, "the contract says that names are unique, and this one is taken")
        if kind == "Chunk" and (code := self._refusals.conflict(NOT_INDEXED)):
            is_own = path["knowledge_base_id"] in state.bases(call.workspace.id).by_id
            document = state.documents(path["knowledge_base_id"]).by_id.get(path["document_id"])
            if is_own and document and document.job:
                raise self._refusals.error(code, "the document is still being indexed")

    def _reply(self, call: Call, request: Arguments, result: Result) -> Reply:
        state, status, whole = call.state, self._binding.endpoint.status, self._whole
        if isinstance(result, ChatReply):
            message = result.run.message
            keep(state, message.id, request.extra)
            if "conversation_id" not in call.args:
                keep(state, message.conversation_id, request.extra)
            return encode(result._replace(dialect=dialect(result.dialect, call, whole, self._frames)), status)
        # The round trip turns fragments, which are JSON already, and tuples into plain data.
        view = orjson.loads(orjson.dumps(result)) or {"id": call.path.get(ours.ID_OF.get(self._target.kind, ""))}
        if result is not None and self._target.action in ("create", "upload", "update"):
            if self._target.kind == "Feedback":  # a new rating replaces the old one whole
                request.extra = dict.fromkeys(extras_of(state, view["id"]), ABSENT) | request.extra
            keep(state, view["id"], request.extra)
        if whole:
            return Reply(status, orjson.dumps(whole.draw(call, view, request.extra)), JSON_TYPE)
        return encode(None if status == 204 or result is None else view, status)


def _stop_conversation(call: Call) -> None:
    HANDLERS["getConversation"](call)  # for its 404
    for run in list(call.state.runs.values()):
        if run.message.conversation_id == call.path["conversation_id"]:
            run.close()


def admit(state: State, exchange: Exchange, ids: dict[str, Any], *, as_agent: bool) -> Call:
    """The key, and then the switch of the base that the ids lead to."""
    call = checks.authenticate(state, exchange, ids, as_agent=as_agent)
    whole = owners.with_parents(call, ids)
    return call if whole is ids else checks.authenticate(state, exchange, whole, as_agent=as_agent)
