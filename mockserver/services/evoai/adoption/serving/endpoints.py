"""Answers one of a vendor's endpoints: through our handler if it is bound, and otherwise by a script or with 501."""

from typing import Any

import orjson

from mockserver.openapi.contract import EVENT_STREAM
from mockserver.runtime.advice import control_call, joined
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.report import printable
from mockserver.services.evoai.adoption.adoption import Adoption, mix_up_of, swapped
from mockserver.services.evoai.adoption.fixtures import Entry, VendorBounds
from mockserver.services.evoai.adoption.matching import ours
from mockserver.services.evoai.adoption.matching.fields import fields_in
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.matching.ours import OurOperation
from mockserver.services.evoai.adoption.matching.shapes import Shape, shapes_in
from mockserver.services.evoai.adoption.serving import actions
from mockserver.services.evoai.adoption.serving.contract import certain_ids, content_type, sides
from mockserver.services.evoai.adoption.serving.filters import Filters
from mockserver.services.evoai.adoption.serving.inbound import ABSENT, Arguments, Inbound, extras_of, keep
from mockserver.services.evoai.adoption.serving.intake import Intake
from mockserver.services.evoai.adoption.serving.paging import VendorCall
from mockserver.services.evoai.adoption.serving.refusals import (
    GIVE_EVENTS,
    NOT_INDEXED,
    SAME_NAME,
    Refusals,
    not_served,
)
from mockserver.services.evoai.adoption.serving.replies import ReplyWriter
from mockserver.services.evoai.adoption.writing import lines_to_confirm
from mockserver.services.evoai.errors import ApiError, not_found
from mockserver.services.evoai.handlers import checks
from mockserver.services.evoai.handlers.bases import require_base
from mockserver.services.evoai.handlers.call import Call, Result
from mockserver.services.evoai.handlers.stream import ChatReply
from mockserver.services.evoai.handlers.views import View
from mockserver.services.evoai.service import HANDLERS
from mockserver.services.evoai.state import State
from mockserver.wire.reply import Refusal, Reply


class Bound:
    """The vendor's request in, our handler, and the vendor's reply out."""

    def __init__(self, binding: Binding, target: OurOperation, adoption: Adoption, bounds: VendorBounds) -> None:
        self._bounds = bounds
        self._binding = binding
        self._target = target
        self._intake = Intake(binding.endpoint)
        self._refusals = Refusals(binding)
        self._inbound = Inbound(binding, target, _unfilled_keys(adoption.shapes.by_kind[target.kind]))
        uploads = [each for each in adoption.bindings if each.target and each.target.kind == "File"]
        self._shares_files = not any(each.leaf_for("user") for each in uploads)
        self._replies = adoption.replies[binding]
        self._writer = ReplyWriter(binding.endpoint, self._replies)
        self._filters = Filters(binding, adoption) if target.action == "list" else None
        self._by_speaker = any(map(_is_one_speakers, shapes_in(self._replies.whole)))
        self._is_listed = self._replies.whole is not None and self._replies.whole.kind == "Page"
        self.ids = {key[1:-1]: link.field for key, link in binding.links.items() if key[:1] == "{" and link.field}
        self._aliases = [name for name in self.ids if binding.links[f"{{{name}}}"].is_alias]
        self._mix_up = mix_up_of(adoption.aliases) if adoption.aliases else ""

    def _check(self, state: State, exchange: Exchange) -> tuple[VendorCall, list[Arguments]]:
        """The key, the switches and the request, which is several in a batch."""
        # An id in the path can meet a switch that is off before validation; one in the body, only after it.
        ids = {own: exchange.params[name] for name, own in self.ids.items()}
        ids |= {self.ids[name]: swapped(exchange.params[name]) for name in self._aliases}
        admitted = admit(state, exchange, ids, as_agent=self._target.as_agent)
        try:
            sent = self._intake.read(exchange)
        except ApiError as error:
            raise self._refusals.translated(error) from None
        if guessed := self._inbound.guessed(sent):
            reason = (
                f"{guessed} of {self._binding.endpoint.label} is undecided ({self._binding.guesses[guessed].doubt})"
            )
            raise not_served(exchange, "undecided_field", reason, lines_to_confirm(self._binding, None))
        try:
            requests = self._inbound.translate(sent, exchange)
        except ApiError as error:
            raise self._refusals.translated(self._inbound.renamed(error)) from None
        return self._call(admitted, exchange, requests[0] if requests else Arguments(ids)), requests

    def respond(self, state: State, exchange: Exchange) -> Reply:
        call, requests = self._check(state, exchange)
        if call.args.get("response_mode") == "streaming" and (doubt := self._replies.events.doubt):
            raise not_served(exchange, "undecided_events", f"{doubt}; {GIVE_EVENTS}")
        state.storage.require_room(len(exchange.body))
        try:
            self._refuse_conflicts(call)
            results = self._handle(call, requests)
        except ApiError as error:
            if self._mix_up and error.sought and state.kind_of(swapped(error.sought[1])) == error.sought[0]:
                exchange.blame(self._mix_up)
            raise self._refusals.translated(self._inbound.renamed(error)) from None
        if not call.filters and (unknown := dict.fromkeys(key for request in requests for key in request.unknown)):
            exchange.note(f"no effect on the model: {', '.join(unknown)}")
        if results and isinstance(chat := results[0], ChatReply):
            keep(state, chat.run.message.id, requests[0].extra)
            if "conversation_id" not in call.args:
                keep(state, chat.run.message.conversation_id, requests[0].extra)
            return self._writer.chat(call, exchange, chat)
        shown = [self._kept(call, request, result) for request, result in zip(requests, results, strict=True)]
        is_page = self._binding.batch or (self._is_listed and self._target.action != "list")
        view = {"items": shown, "total": len(shown), "has_more": False} if is_page else shown[0]
        sent = {} if is_page else requests[0].extra
        return self._writer.reply(call, exchange, view, sent, is_receipt=self._target.is_action)

    def _call(self, admitted: Call, exchange: Exchange, request: Arguments) -> VendorCall:
        state, args, endpoint = admitted.state, request.args, self._binding.endpoint
        ids = {name: args[name] for name in ours.ID_OF.values() if name in args}
        admitted = admit(state, exchange, ids, as_agent=self._target.as_agent)
        call = VendorCall(state, admitted.workspace, admitted.path, exchange)
        call.args, call.binding, call.listing, call.names_user = args, self._binding, request.listing, "user" in args
        call.by_speaker = self._by_speaker
        if self._target.action == "create":
            self._bounds.fit_defaults(Entry(self._target.kind, args, self._target.operation.body_definition))
        call.filters = list(self._filters.for_request(call, request)) if self._filters else []
        if self._target.as_agent:
            call.agent = admitted.agent
            if args.get("agent_id", call.agent.id) != call.agent.id:
                raise not_found("agent", args["agent_id"], "the key")
            if "user" not in args:
                args["user"] = actions.user_of(call, args)
            message = state.all_messages(call.agent.id).by_id.get(args.get("message_id", ""))
            if message and args.get("conversation_id", message.conversation_id) != message.conversation_id:
                call.path = {**call.path, "message_id": actions.NOBODY}
        asks_for_events = EVENT_STREAM.encode() in exchange.headers.get(b"accept", b"")
        if endpoint.only_streams or (
            endpoint.streams and asks_for_events and not self._binding.leaf_for("response_mode")
        ):
            args["response_mode"] = "streaming"
        return call

    def _handle(self, call: VendorCall, requests: list[Arguments]) -> list[Result]:
        name = self._target.operation.id
        if self._binding.batch:
            return list(actions.create_chunks(call, [request.args for request in requests]))
        if "tags" in call.args:
            return [actions.handle_with_tags(call, self._target, self._binding.endpoint.method)]
        if "file_ids" in call.args:
            with actions.files_lent(call, all_are_shared=self._shares_files):
                return [HANDLERS[name](call)]
        return [actions.WIDER_HANDLERS[name](call) if name in actions.WIDER_HANDLERS else HANDLERS[name](call)]

    def _refuse_conflicts(self, call: Call) -> None:
        """The two rules that a file states by giving an operation a 409."""
        state, kind, path = call.state, self._target.kind, call.path
        tables: dict[str, Any] = {"KnowledgeBase": state.bases, "Tag": state.tags}
        if kind in tables and "name" in call.args and (code := self._refusals.conflict(SAME_NAME)):
            table, own = tables[kind](call.workspace.id), path.get(ours.ID_OF[kind])
            is_taken = any(row.id != own for row in table.named(call.args["name"]))
            if is_taken and (own is None or own in table.by_id):
                raise self._refusals.error(code, "the contract says that names are unique, and this one is taken")
        if kind == "Chunk" and (code := self._refusals.conflict(NOT_INDEXED)):
            is_own = path["knowledge_base_id"] in state.bases(call.workspace.id).by_id
            document = state.documents(path["knowledge_base_id"]).by_id.get(path["document_id"])
            if is_own and document and document.job:
                raise self._refusals.error(code, "the document is still being indexed")

    def _kept(self, call: Call, request: Arguments, result: Result) -> View:
        """A handler's result as plain data, once what the request said beyond the model is kept beside its record."""
        if result is None:
            return {"id": call.path.get(ours.ID_OF.get(self._target.kind, ""))}
        view: View = orjson.loads(orjson.dumps(result))  # it may hold tuples, and fragments that are JSON already
        if self._target.writes:
            if self._target.kind == "Feedback":  # a new rating replaces the old one whole
                request.extra = dict.fromkeys(extras_of(call.state, view["id"]), ABSENT) | request.extra
            keep(call.state, view["id"], request.extra)
        return view


def _unfilled_keys(shapes: list[Shape]) -> set[str]:
    return {leaf.key for shape in shapes for leaf in shape.fields.values() if not shape.source(leaf)}


def _is_one_speakers(shape: Shape) -> bool:
    """Whether it shows a message as a role and one text, so that a question and its answer are two entries."""
    shown = fields_in(shape.links)
    return shape.kind == "Message" and "role" in shown and "query" not in shown


def admit(state: State, exchange: Exchange, ids: dict[str, Any], *, as_agent: bool) -> Call:
    """The key, and then the switch of the base that the ids lead to."""
    call = checks.authenticate(state, exchange, ids, as_agent=as_agent)
    whole = actions.with_parents(call, ids)
    return call if whole is ids else checks.authenticate(state, exchange, whole, as_agent=as_agent)


class Unbound:
    """It is checked like any other endpoint, and then answered by a script or with 501."""

    def __init__(self, binding: Binding, adoption: Adoption) -> None:
        self._binding = binding
        self._reply = adoption.replies[binding].whole
        self._intake = Intake(binding.endpoint)
        self._sides = sides(binding, adoption)
        self._aliases = adoption.aliases
        self.ids = {} if binding.reading else certain_ids(binding, adoption)

    def respond(self, state: State, exchange: Exchange) -> Reply:
        key = checks.key_of(state, exchange)
        is_agent = bool(key and key.agent_id)
        ids = {own: exchange.params[name] for name, own in self.ids.items()}
        ids |= {own: swapped(ids[own]) for name, own in self.ids.items() if name in self._aliases}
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
        target = f"{endpoint.method} {endpoint.path}"
        in_python = f'evoai.respond(json, on="{target}") or POST /sandboxes/NAME/evoai/responses'  # also the 501's text
        reason = joined(
            printable(f"{endpoint.label} is not bound to the model ({binding.remark}); script its reply with "),
            control_call(in_python, "POST", "/evoai/responses", {"on": target, "json": {}}),
            ", or bind it in the file that `mockserver adopt` writes and pass that as --evoai-bindings",
        )
        return not_served(exchange, "unbound_operation", reason)
