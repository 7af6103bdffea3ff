"""Which requests may go to an EvoAI that holds someone's data, and what they create there."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote

from mockserver.conformance.guard import Guard, Routed
from mockserver.conformance.target import CannotCheck, Target
from mockserver.conformance.wire import PreparedRequest, Response, body_of, documents, is_from_gateway, is_stream, parse
from mockserver.openapi.contract import URLENCODED, Operation
from mockserver.services.evoai.conformance.recording import ACCOUNT_WIDE, ids_in

# The name and the value of a form's field that is not a file.
_FORM_TEXT = re.compile(r'; name="([^"]*)"\r\n(?:[^\r]+\r\n)*\r\n([^\r]*)')
_FILENAME = re.compile(rb'; filename="([^"]*)"')
_IDS_IN_CHAT = ("id", "message_id", "task_id", "conversation_id")

View = Mapping[str, object]  # an object in a reply, under our names


@dataclass(eq=False)
class Created:
    """An object that goes with no other, so the run must delete it or name it. It is noted before it is asked for."""

    kind: str
    request: PreparedRequest
    name: str = ""
    user: object = None  # of a conversation, as it was sent
    id: str | None = None  # until a reply tells
    is_answered: bool = False  # the server has done all that it will

    @property
    def authorization(self) -> str:
        return str(self.request.headers.get("Authorization", ""))

    def __str__(self) -> str:
        if self.user is not None:
            return f'a {self.kind} of the user "{self.user}"'
        return f'the {self.kind} "{self.name}"' if self.name else f"a {self.kind}"


class EvoAIGuard(Guard):
    """A write may name no id but those of objects that this run created."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.created: list[Created] = []  # what the run has yet to delete
        self.own_ids: set[str] = set()
        self.earlier_ids: dict[tuple[str, str], set[str]] = {}  # all that were there, by kind and authorization
        self._seen: set[str] = set()

    def invent_id(self) -> str:
        self.own_ids.add(invented := super().invent_id())
        return invented

    def is_paid(self, call: Routed) -> bool:
        return call.operation is not None and needs_chat(call.operation)

    def counterpart(self, kind: str, action: str) -> str | None:
        """Our id of the operation that does this, if the contract has it."""
        dialect = self.target.dialect
        names = (each.id for each in dialect.ours.operations.values() if (each.kind, each.action) == (kind, action))
        return next(filter(dialect.operation, names), None)

    def _problem_with_write(self, call: Routed) -> str | None:
        if self.is_paid(call) and (problem := self._problem_with_paying(call, "chat")):
            return problem
        if "writes" not in self.target.permissions:
            return "needs --allow-writes"
        kinds = {each.kind for each in self._creates(call)}
        for kind in kinds - {"file"}:
            if self.counterpart(kind, "delete") is None:
                return f"the contract has no way to delete a {kind}, so the run could not clean up"
        headers = [value for name, value in call.request.headers.items() if name.lower() != "authorization"]
        body, query = body_of(call.request), unquote(call.request.path_url.partition("?")[2])
        named = ids_in(str([parse(body), _FORM_TEXT.findall(body.decode(errors="replace")), query, *headers]))
        if not call.path and not named and not kinds:
            return "what it would change is not known"
        if not self.own_ids.issuperset([*named, *call.path.values()]):
            return "it names an object that this run did not create"
        return None

    def sending(self, call: Routed) -> None:
        super().sending(call)
        if not self.target.disposable:
            self.created += self._creates(call)

    def refused(self, call: Routed) -> None:
        super().refused(call)
        self.created = [each for each in self.created if each.request is not call.request]

    def observe(self, call: Routed, response: Response, *, is_over: bool) -> None:
        for each in self._asked_for(call):
            each.is_answered = is_over
        if call.name and call.operation and 200 <= response.status_code < 300 and not is_from_gateway(response):
            if call.operation.action == "delete":
                self._forget(call.operation, call.path)
            for view in self._views(call.operation, response):
                self._learn(call, call.operation, view)
        self._seen |= ids_in(response.content.decode(errors="replace"))

    def _creates(self, call: Routed) -> Iterator[Created]:
        if call.name is None or (operation := call.operation) is None:
            return
        if operation.action == "send":
            if not any(self._sent(call, "conversation_id")):
                yield self._conversation(call)
        elif operation.created_kind == "file":
            filename = _FILENAME.search(body_of(call.request))
            yield Created("file", call.request, filename[1].decode(errors="replace") if filename else "")
        elif operation.created_kind in ACCOUNT_WIDE:
            for name in self._sent(call, "name") or [""]:
                yield Created(operation.created_kind, call.request, str(name))
        # Where a contract neither lists nor deletes tags, they are only words on their base.
        if may_name_tags(operation) and (self.counterpart("tag", "list") or self.counterpart("tag", "delete")):
            names = [each for each in self._sent(call, "tags") if isinstance(each, str) and not ids_in(each)]
            noted = {each.name for each in self.created if each.kind == "tag"}
            yield from (Created("tag", call.request, name) for name in dict.fromkeys(names) if name not in noted)

    def _conversation(self, call: Routed, made: str | None = None) -> Created:
        return Created("conversation", call.request, user=next(iter(self._sent(call, "user")), None), id=made)

    def _asked_for(self, call: Routed) -> list[Created]:
        return [each for each in self.created if each.request is call.request]

    def _learn(self, call: Routed, operation: Operation, view: View) -> None:
        authorization = str(call.request.headers.get("Authorization", ""))
        if operation.action == "send":
            self._adopt(call, "conversation", view, "conversation_id", _IDS_IN_CHAT)
        elif operation.created_kind:
            self._adopt(call, operation.created_kind, view, "id", ["id"])
        elif operation.kind == "chunk" and call.path and self.own_ids.issuperset(call.path.values()):
            # Indexing made them, from a document of the run's own.
            self.own_ids |= {str(each.get("id")).lower() for each in views_in(view.get("items"))} - self._seen
        elif operation.kind in ACCOUNT_WIDE:
            self._recognise(operation.kind, views_in(view.get("items")), authorization)
        self._recognise("tag", views_in(view.get("tags")), authorization)

    def _adopt(self, call: Routed, kind: str, view: View, id_field: str, own_fields: Sequence[str]) -> None:
        """An id met before is not ours: a server may answer a repeated name with the object that has it."""
        ids = {field: value.lower() for field in own_fields if isinstance(value := view.get(field), str)}
        waiting = [each for each in self._asked_for(call) if each.kind == kind and each.id is None]
        made = ids.get(id_field)
        if waiting and made in self._seen:
            self.created.remove(waiting[0])
        elif waiting:
            waiting[0].id = made
        elif (
            kind == "conversation" and made and made not in self._seen and all(each.id != made for each in self.created)
        ):
            self.created.append(self._conversation(call, made))  # the server began one in place of going on
        self.own_ids |= set(ids.values()) - self._seen

    def _recognise(self, kind: str, views: Sequence[View], authorization: str) -> None:
        """Finds what the run asked for by its name: one that the run made up, or that nothing earlier had."""
        earlier = self.earlier_ids.get((kind, authorization))
        for created in self.created:
            if created.id or created.kind != kind or (earlier is None and created.name not in self.own_names):
                continue
            named = (each for each in views if _folded(str(each.get("name"))) == _folded(created.name))
            ids = (str(each["id"]).lower() for each in named if "id" in each)
            created.id = next((each for each in ids if each not in self.own_ids and each not in (earlier or ())), None)
            self.own_ids.update(filter(None, [created.id]))

    def _forget(self, operation: Operation, path: Mapping[str, str]) -> None:
        # Deleting a conversation as another user also gives 204, so only the cleaning itself counts for those.
        if operation.kind in ACCOUNT_WIDE:
            self.created = [
                each for each in self.created if each.kind != operation.kind or each.id not in path.values()
            ]

    def _views(self, operation: Operation, response: Response) -> list[View]:
        """The reply, or each of its events, as far as it can be read."""
        views = []
        for document in documents(response):
            with suppress(CannotCheck, LookupError, TypeError, AttributeError, ValueError):
                views.append(self.target.dialect.from_wire(operation, document, is_frame=is_stream(response)))
        return views_in(views)

    def _sent(self, call: Routed, field: str) -> list[object]:
        """The plain values that a request has for one of our fields, wherever the contract puts it."""
        assert call.operation is not None
        request, wire_name = call.request, self.target.dialect.wire_name(call.operation, field)
        body = body_of(request)
        text = body.decode(errors="replace")
        pairs = [*call.path.items(), *parse_qsl(request.path_url.partition("?")[2]), *_FORM_TEXT.findall(text)]
        if request.headers.get("Content-Type") == URLENCODED:
            pairs += parse_qsl(text)
        found: list[object] = [value for name, value in pairs if name == wire_name]
        if wire_name in request.headers:
            found.append(request.headers[wire_name])
        return found + list(_values_at(parse(body), wire_name.split(".")))


def needs_chat(operation: Operation) -> bool:
    """Messages cost credits. Their files cannot be deleted, so they are bounded in the same way."""
    return operation.is_paid or operation.created_kind == "file"


def may_name_tags(operation: Operation) -> bool:
    """A vendor's route may take a base's tags by their names, and make those that are new."""
    return operation.action == "attach" or (
        operation.kind == "knowledge base" and operation.action in ("create", "update")
    )


def views_in(items: object) -> list[View]:
    return [each for each in items if isinstance(each, dict)] if isinstance(items, list) else []


def _values_at(value: object, path: Sequence[str]) -> Iterator[object]:
    if isinstance(value, list):
        for item in value:
            yield from _values_at(item, path)
    elif isinstance(value, dict):
        if path and path[0] in value:
            yield from _values_at(value[path[0]], path[1:])
        else:  # a batch has its items under a name of its own, and an item's text may be wrapped
            for item in value.values():
                if not path or isinstance(item, list):
                    yield from _values_at(item, path)
    elif not path and isinstance(value, str | int):
        yield value


def _folded(name: str) -> str:
    return name.strip().casefold()
