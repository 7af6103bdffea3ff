"""Works out which of a vendor's operations is which of ours."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import zip_longest

from mockserver.documents.schema import type_of
from mockserver.openapi.contract import FORM, URLENCODED, Operation, is_json
from mockserver.services.evoai.adoption.examples import own_example, request_examples, schema_of
from mockserver.services.evoai.adoption.matching import ours, values
from mockserver.services.evoai.adoption.matching.fields import FieldMatcher, Link, Links, fields_in, guessed, sure
from mockserver.services.evoai.adoption.matching.leaves import Leaf, leaves, listed
from mockserver.services.evoai.adoption.matching.ours import OurOperation
from mockserver.services.evoai.adoption.matching.resources import Resource, Resources, Steps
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
    resource: Steps | None = None  # the path up to its noun

    @property
    def target(self) -> OurOperation | None:
        return None if self.remark else self.reading

    def leaf_for(self, name: str) -> Leaf | None:
        """The vendor's field that is bound to one of our inputs."""
        return next((leaf for leaf in self.inputs if self.links.get(leaf.key, Link(None)).field == name), None)


class Proposer:
    def __init__(self, endpoints: list[Operation], base_path: str, confirmed: dict[Operation, str]) -> None:
        self._resources = Resources(endpoints, base_path, confirmed)
        self.vocabularies = {side: self._resources.vocabulary(as_agent=side) for side in (True, False)}
        self.taught: defaultdict[str, dict[str, str]] = defaultdict(dict)

    def learn(self, binding: Binding, target: OurOperation) -> None:
        """What a request calls an object's id, or a field that it creates, is called the same everywhere."""
        for key, link in binding.links.items():
            if key.startswith("{") and link.field == ours.ID_OF.get(target.kind, ""):
                self.taught[target.kind][key.strip("{}")] = "id"
            elif link.field and not key.startswith("{") and target.action in ("create", "upload"):
                for kind in ours.AGENT_KINDS if link.field == "user" else [target.kind]:
                    self.taught[kind][key] = link.field

    def propose(self, endpoint: Operation) -> Binding:
        """By its path, or else as the chat if it takes a question and a conversation."""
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
        kind, words = resource.kind, [word for step in rest for word in split(step)]
        own_words = split(steps[end - 1]) if len(split(steps[end - 1])) > 1 else ()
        verbs = {VERBS[word] for word in (*own_words, *words) if word in VERBS}
        if kind == "Conversation" and endpoint.method == "POST":
            kind = "Message" if "stop" in verbs or "query" in self._named(endpoint, "sendMessage") else kind
        if kind == "File" and "knowledge_base_id" in self._named(endpoint, "createFileDocument"):
            kind = "Document"
        name = ours.ACTIONS[kind].get(self._action(endpoint, kind, verbs, has_id="{}" in rest))
        if name is None or not all(_is_action_on(kind, step) for step in rest):
            return Binding(endpoint, remark="the model has no such action")
        binding = self.bind(endpoint, ours.targets()[name], {})
        if binding.reading and name.startswith("update") and fields_in(binding.links) <= {"user", *ours.ID_OF.values()}:
            return Binding(endpoint, remark=f"like {name}, but it changes nothing that the model has")
        if binding.reading:
            binding.resource, binding.remark, binding.is_hinted = steps[:end], resource.doubt, resource.is_hinted
        return binding

    def _action(self, endpoint: Operation, kind: str, verbs: set[str], *, has_id: bool) -> str:
        method, parts = endpoint.method, endpoint.body_definition.get("properties", {}).values()
        has_file = any(part.get("format") == "binary" for part in parts)
        is_link = kind == "Tag" and "knowledge_base_id" in fields_in(self.path_ids(endpoint))
        if method == "GET" or (method == "POST" and verbs & {"list", "get"}):
            is_list = listed(endpoint.reply, self.vocabularies[kind in ours.AGENT_KINDS]) is not None
            if has_id or kind == "Agent":
                return "get" if verbs == {"status"} or (verbs <= {"get"} and not is_list) else ""
            is_one = "properties" in (endpoint.reply or {}) and not is_list
            return "" if verbs - {"get", "list"} else "get" if is_one else "list"
        if method not in ("POST", "PUT", "PATCH", "DELETE") or "stop" in verbs:
            return "stop" if "stop" in verbs else ""
        if method == "DELETE" or "delete" in verbs:
            is_link = is_link or (kind == "Tag" and "delete" in verbs and not has_id)
            return "" if verbs - {"delete"} else "detach" if is_link else "delete"
        if is_link or "attach" in verbs:
            return "attach"
        if kind != "Feedback" and (verbs & {"update", "status"} or method == "PATCH" or (has_id and kind != "Message")):
            return "" if has_file or verbs - {"update", "status", "source"} or verbs == {"source"} else "update"
        if kind in ("File", "Document"):
            return "upload" if has_file else "create"
        return "" if "source" in verbs else "create"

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
        _link_what_is_left(inputs, target, links)
        if _has_only_examples(endpoint):
            shown = [leaf.key for leaf in inputs if leaf.place == "body" and leaf.key not in given]
            links |= {key: links[key]._replace(doubt="only an example shows it") for key in shown if key in links}
        numbered = [leaf for leaf in inputs if leaf.key in placed and type_of(leaf.schema) not in ("string", None)]
        is_readable = endpoint.media in (None, FORM, URLENCODED) or is_json(endpoint.media)
        if not is_readable or (target.action == "upload" and endpoint.media not in (None, FORM)):
            obstacle = f"its body is {endpoint.media}"
        elif lacking := target.lacking(fields_in(links)):
            obstacle = f"no field was found for {lacking[0]}"
        elif numbered:
            obstacle = f"{numbered[0].key} is not a UUID"
        else:
            return Binding(endpoint, target, inputs, sure(links), guessed(links), _batch(endpoint, target))
        return Binding(endpoint, remark=f"like {target.operation.id}, but {obstacle}")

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


def _link_what_is_left(inputs: list[Leaf], target: OurOperation, links: Links) -> None:
    """The one free text of chat's request is the question. Anything else that is left over is only guessed."""
    spare = [leaf for leaf in inputs if leaf.place == "path" and leaf.key not in links]
    ids = [name for name in target.operation.path_schemas if not {name, target.stand_in(name)} & fields_in(links)]
    for leaf, name in zip_longest(reversed(spare), ids[::-1][: len(spare)]):
        links[leaf.key] = Link(name, doubt="the path does not say what it names")
    lacking = target.lacking(fields_in(links))
    for name in [*lacking, *sorted({"name", "user"} & target.inputs.keys() - fields_in(links))]:
        left = [leaf for leaf in inputs if leaf.key not in links and values.could_be(target.inputs[name], leaf)]
        if found := [leaf for leaf in left if leaf.required] or (left if name in lacking else []):
            is_certain = name == "query" and len(left) == 1 and left[0].required
            links[found[0].key] = Link(name, doubt="" if is_certain else "nothing names it, and this field is left")
