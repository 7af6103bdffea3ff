"""Works out which of a vendor's operations is which of ours."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from mockserver.documents.schema import type_of
from mockserver.openapi.contract import FORM, URLENCODED, Operation, is_json
from mockserver.services.evoai.adoption.matching import ours, values
from mockserver.services.evoai.adoption.matching.fields import FieldMatcher, Link, Links, fields_in, guessed, sure
from mockserver.services.evoai.adoption.matching.ours import OurOperation
from mockserver.services.evoai.adoption.matching.paths import Resource, Resources, Signs, Steps, action_of, singular_of
from mockserver.services.evoai.adoption.matching.theirs import (
    Leaf,
    leaves,
    listed,
    own_example,
    request_examples,
    schema_of,
)
from mockserver.services.evoai.adoption.matching.words import NOUNS, VERBS, noun_of, split


@dataclass(eq=False)
class Binding:
    """One endpoint, and the operation of ours that serves it, if any."""

    endpoint: Operation
    reading: OurOperation | None = None  # what it seems to be
    inputs: list[Leaf] = field(default_factory=list)
    links: Links = field(default_factory=dict)
    guesses: Links = field(default_factory=dict)
    batch: str | None = None  # the body's list, if each of its items is a request of its own
    remark: str = ""  # why the reading is in doubt, or why there is none
    is_hinted: bool = False  # see `Resource`
    is_confirmed: bool = False  # by the bindings file
    served_by: Operation | None = None  # our own route, of which it is an unchanged copy
    resource: Steps | None = None  # the path up to its noun

    @property
    def target(self) -> OurOperation | None:
        return None if self.remark else self.reading

    @property
    def streams(self) -> bool:
        return self.endpoint.streams or self.leaf_for("response_mode") is not None

    def unbound_inputs(self) -> list[Leaf]:
        """The fields of its query and its body that mean nothing to the model, and that hold no others."""
        taken = [
            leaf.path for leaf in self.inputs if leaf.key in self.guesses or self.links.get(leaf.key, Link(None)).field
        ]
        fields = [leaf for leaf in self.inputs if leaf.place in ("query", "body") and "properties" not in leaf.inside]
        return [leaf for leaf in fields if not any(leaf.path[: len(path)] == path for path in taken)]

    def leaf_for(self, name: str) -> Leaf | None:
        """The vendor's field that is bound to one of our inputs."""
        return next((leaf for leaf in self.inputs if self.links.get(leaf.key, Link(None)).field == name), None)


class Proposer:
    def __init__(self, endpoints: list[Operation], base_path: str, confirmed: dict[Operation, str]) -> None:
        self._resources = Resources(endpoints, base_path, confirmed)
        self.vocabularies = {side: self._resources.vocabulary(as_agent=side) for side in (True, False)}
        self.taught: defaultdict[str, dict[str, str]] = defaultdict(dict)

    def collections(self) -> dict[str, str]:
        """What the vendor's paths call the objects of each kind, where they never use our own word."""
        found = self._resources.collections()
        shared = {kind for kind, step in found if singular_of(step) == noun_of(kind)}
        return {kind: step for kind, step in reversed(found) if kind not in shared}

    def learn(self, binding: Binding, target: OurOperation) -> None:
        """What a request calls an object's id, or a field that it creates, is called the same everywhere."""
        for key, link in binding.links.items():
            if key.startswith("{") and link.field == ours.ID_OF.get(target.kind, ""):
                self.taught[target.kind][key.strip("{}")] = "id"
            elif link.field and not key.startswith("{") and target.stores_its_request:
                for kind in ours.AGENT_KINDS if link.field == "user" else [target.kind]:
                    self.taught[kind][key] = link.field

    def propose(self, endpoint: Operation) -> Binding:
        """By its path, or else as the chat if it takes a question and a conversation."""
        if own := ours.copied_route(endpoint):
            return replace(self.bind(endpoint, ours.like(own), {}), is_confirmed=True, served_by=own)
        binding = self._by_path(endpoint)
        may_be_chat = binding.reading is None and endpoint.method == "POST"
        if may_be_chat and {"query", "conversation_id"} <= self._named(endpoint, "sendMessage"):
            binding = self.bind(endpoint, ours.targets()["sendMessage"], {})
            binding.remark = binding.remark or "its path does not say that it is the chat"
            binding.is_hinted = not endpoint.path_schemas
        return binding

    def _by_path(self, endpoint: Operation) -> Binding:
        steps = self._resources.steps_of(endpoint)
        end = next((end for end in range(len(steps), 0, -1) if steps[:end] in self._resources.by_steps), 0)
        if not end:
            return Binding(endpoint, remark="the model has no such object")
        resource, rest = self._resources.by_steps[steps[:end]], steps[end:]
        own_words = split(steps[end - 1])
        words = [*(own_words if len(own_words) > 1 else ()), *split("/".join(rest))]
        signs = self._signs(endpoint, resource.kind, {VERBS[word] for word in words if word in VERBS}, "{}" in rest)
        target = ours.find(signs.kind, action_of(signs))
        if target is None or not all(_is_action_on(signs.kind, step) for step in rest):
            return Binding(endpoint, remark="the model has no such action")
        binding = self.bind(endpoint, target, {})
        if binding.reading is None:
            return binding
        if target.action == "update" and fields_in(binding.links) <= {"user", *ours.ID_OF.values()}:
            return Binding(endpoint, remark=f"like {target.operation.id}, but it changes nothing that the model has")
        binding.resource, binding.remark, binding.is_hinted = steps[:end], resource.doubt, resource.is_hinted
        return binding

    def _signs(self, endpoint: Operation, kind: str, verbs: set[str], has_id: bool) -> Signs:
        """A question that is posted to a conversation is a message, and a file for a base is a document."""
        is_posted = kind == "Conversation" and endpoint.method == "POST"
        if is_posted and ("stop" in verbs or "query" in self._named(endpoint, "sendMessage")):
            kind = "Message"
        if kind == "File" and "knowledge_base_id" in self._named(endpoint, "createFileDocument"):
            kind = "Document"
        reply = "an object" if "properties" in (endpoint.reply or {}) else "nothing"
        if listed(endpoint.reply, self.vocabularies[kind in ours.AGENT_KINDS]) is not None:
            reply = "a list"
        is_under_a_base = "knowledge_base_id" in fields_in(self.path_ids(endpoint))
        formats = [part.get("format") for part in endpoint.body_definition.get("properties", {}).values()]
        return Signs(endpoint.method, kind, verbs, has_id, is_under_a_base, "binary" in formats, reply)

    def _named(self, endpoint: Operation, name: str) -> set[str]:
        """The inputs of one of our operations that the request names for certain."""
        target = ours.targets()[name]
        inputs = [leaf for leaf in self.inputs(endpoint, target) if "." not in leaf.key]
        return fields_in(sure(self.matcher(target.kind, target, is_request=True).match(inputs, target.inputs, {})))

    def matcher(self, kind: str, target: OurOperation, *, is_request: bool) -> FieldMatcher:
        vocabulary = self.vocabularies[target.as_agent and kind != "Source"]
        return FieldMatcher(kind, vocabulary, is_request, self.taught[kind])

    def bind(self, endpoint: Operation, target: OurOperation, given: Links) -> Binding:
        """Without a reading, and with the reason, if the request cannot give the handler what it needs."""
        inputs = self.inputs(endpoint, target)
        placed = {key: link for key, link in self.path_ids(endpoint).items() if link.field in target.inputs}
        links = self.matcher(target.kind, target, is_request=True).match(inputs, target.inputs, placed | given)
        _guess_path(inputs, target, links)
        _link_what_is_left(inputs, target, links)
        if _has_only_examples(endpoint):
            shown = [leaf.key for leaf in inputs if leaf.place == "body" and leaf.key not in given]
            links |= {key: links[key]._replace(doubt="only an example shows it") for key in shown if key in links}
        if obstacle := _obstacle(endpoint, target, links, [leaf for leaf in inputs if leaf.key in placed]):
            return Binding(endpoint, remark=f"like {target.operation.id}, but {obstacle}")
        return Binding(endpoint, target, inputs, sure(links), guessed(links), _batch(endpoint, target))

    def inputs(self, endpoint: Operation, target: OurOperation) -> list[Leaf]:
        found = []
        for each in endpoint.parameters:
            key = f"{{{each['name']}}}" if each["in"] == "path" else each["name"]
            schema = each["schema"]
            found.append(Leaf(key, (each["name"],), schema, each["required"], each["in"], own_example(schema)))
        body, vocabulary = endpoint.body_definition, self.vocabularies[target.as_agent]
        if batch := _batch(endpoint, target):
            body = body["properties"][batch]["items"]
        examples = request_examples(endpoint)
        if _has_only_examples(endpoint):
            body = schema_of(examples[0]) | {"required": []}
        return found + leaves(body, target.kind, vocabulary, is_request=True, examples=examples)

    def path_ids(self, endpoint: Operation) -> Links:
        """The parameters that follow a known noun. They are as doubtful as the noun, or if they are called names."""
        steps, links = self._resources.steps_of(endpoint), {}
        places = [steps[:index] for index, step in enumerate(steps) if step == "{}"]
        for name, place in zip(reversed(endpoint.path_schemas), reversed(places), strict=False):
            owner = self._resources.by_steps.get(place, Resource(""))
            doubt = "it is called a name, and ours is an id" if {"name", "slug", "title"} & set(split(name)) else ""
            if owner.kind in ours.ID_OF:
                links[f"{{{name}}}"] = Link(
                    ours.ID_OF[owner.kind], doubt=doubt or ("" if owner.is_hinted else owner.doubt)
                )
        return links


def _obstacle(endpoint: Operation, target: OurOperation, links: Links, path_ids: list[Leaf]) -> str:
    """Why the request cannot give the handler what it needs, if it cannot."""
    is_fields = endpoint.media == URLENCODED or is_json(endpoint.media)
    if endpoint.media not in (None, FORM) and (target.action == "upload" or not is_fields):
        return f"its body is {endpoint.media}"
    if lacking := target.lacking(fields_in(links)):
        return f"no field was found for {lacking[0]}"
    return next((f"{leaf.key} is not a UUID" for leaf in path_ids if type_of(leaf.schema) not in ("string", None)), "")


def _is_action_on(kind: str, step: str) -> bool:
    """Whether a step after the noun is only verbs, perhaps with that noun again, as in `rename-chat`."""
    others = [word for word in split(step) if word not in VERBS]
    return not others or (len(others) < len(split(step)) and {NOUNS.get(word) for word in others} == {noun_of(kind)})


def _batch(endpoint: Operation, target: OurOperation) -> str | None:
    """Chunks may be created several at once, from a body that is only a list of them."""
    parts = endpoint.body_definition.get("properties", {})
    lists = [name for name, part in parts.items() if "properties" in part.get("items", {})]
    return lists[0] if target.operation.id == "createChunk" and len(parts) == len(lists) == 1 else None


def _has_only_examples(endpoint: Operation) -> bool:
    examples = request_examples(endpoint)
    return "properties" not in endpoint.body_definition and bool(examples) and isinstance(examples[0], dict)


def _guess_path(inputs: list[Leaf], target: OurOperation, links: Links) -> None:
    """The parameters of the path that are left may be the ids that are missing, counted from its end."""
    spare = [leaf for leaf in inputs if leaf.place == "path" and leaf.key not in links]
    ids = [name for name in target.operation.path_schemas if not {name, target.stand_in(name)} & fields_in(links)]
    for leaf in reversed(spare):
        links[leaf.key] = Link(ids.pop() if ids else None, doubt="the path does not say what it names")


def _link_what_is_left(inputs: list[Leaf], target: OurOperation, links: Links) -> None:
    """The one free text of chat's request is the question. Anything else that is left over is only guessed."""
    lacking = target.lacking(fields_in(links))
    for name in [*lacking, *sorted({"name", "user"} & target.inputs.keys() - fields_in(links))]:
        left = [leaf for leaf in inputs if leaf.key not in links and values.could_be(target.inputs[name], leaf)]
        if found := [leaf for leaf in left if leaf.required] or (left if name in lacking else []):
            is_certain = name == "query" and len(left) == 1 and left[0].required
            links[found[0].key] = Link(name, doubt="" if is_certain else "nothing names it, and this field is left")
