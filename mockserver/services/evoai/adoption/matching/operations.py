"""Works out which of a vendor's operations is which of ours."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from mockserver.documents.schema import type_of
from mockserver.openapi.contract import FORM, URLENCODED, Operation, is_json
from mockserver.services.evoai.adoption.matching import ours
from mockserver.services.evoai.adoption.matching.fields import FieldMatcher, Link
from mockserver.services.evoai.adoption.matching.leaves import Leaf, leaves
from mockserver.services.evoai.adoption.matching.ours import OurOperation
from mockserver.services.evoai.adoption.matching.resources import VERBS, Resource, Resources, Steps, listed, steps_of
from mockserver.services.evoai.adoption.matching.words import NOUNS, noun_of, split

_CLEAR_LEAD = 0.5


@dataclass(eq=False)
class Binding:
    """One endpoint, and the operation of ours that serves it, if any."""

    endpoint: Operation
    target: OurOperation | None = None
    inputs: list[Leaf] = field(default_factory=list)
    links: dict[str, Link] = field(default_factory=dict)
    remark: str = ""  # why it is doubtful, or why it is unbound
    score: float = 0
    resource: Steps | None = None  # unless its path has a word that is not known

    def leaf_for(self, name: str) -> Leaf | None:
        """The vendor's field that is bound to one of our inputs."""
        return next((leaf for leaf in self.inputs if self.links.get(leaf.key, Link(None)).field == name), None)


class Proposer:
    def __init__(self, endpoints: list[Operation], base_path: str) -> None:
        self._base_path = base_path
        self._resources = Resources(endpoints, base_path)
        self.vocabularies = {side: self._resources.vocabulary(as_agent=side) for side in (True, False)}
        self.taught: defaultdict[str, dict[str, Link]] = defaultdict(dict)

    def learn(self, bindings: list[Binding]) -> None:
        """What one request calls a field, the others about the same kind are taken to call it too."""
        for binding in bindings:
            if binding.target and binding.target.action in ("create", "upload"):
                named = {key: link for key, link in binding.links.items() if link.field and not key.startswith("{")}
                self.taught[binding.target.kind] |= named
                for kind in ours.AGENT_KINDS if binding.target.as_agent else ():
                    self.taught[kind] |= {key: link for key, link in named.items() if link.field == "user"}

    def propose(self, endpoint: Operation) -> Binding:
        steps = steps_of(endpoint, self._base_path)
        end = next((end for end in range(len(steps), 0, -1) if steps[:end] in self._resources.by_steps), 0)
        if not end:
            return Binding(endpoint, remark="the model has no such object")
        resource, rest = self._resources.by_steps[steps[:end]], steps[end:]
        words = [word for step in rest if step != "{}" for word in split(step)]
        unknown = [word for word in words if word not in VERBS and NOUNS.get(word) != noun_of(resource.kind)]
        own_verbs = split(steps[end - 1]) if len(split(steps[end - 1])) > 1 else ()
        verbs = {VERBS[word] for word in (*own_verbs, *words) if word in VERBS}
        kind, action = self._action(endpoint, resource, verbs, has_id="{}" in rest)
        name = ours.ACTIONS[kind].get(action)
        # An unknown last word may be a way to create, but anywhere else it is an action that we lack.
        if name is None or (unknown and (action not in ("create", "upload") or "{}" in rest or len(rest) > 1)):
            return Binding(endpoint, remark="the model has no such action")
        if action in ("create", "upload") and unknown and listed(endpoint.reply, self.vocabularies[False]):
            return Binding(endpoint, remark="the model has no such action")
        binding = self.bind(endpoint, ours.targets()[name], {})
        if binding.target:
            is_documented = steps == ("chat",)
            binding.score += resource.score + 3 * is_documented - 2 * bool(unknown) - 2 * endpoint.spec["deprecated"]
            binding.resource = None if unknown else steps[:end]
            if unknown:
                binding.remark = f'the word "{unknown[0]}" in the path is not known'
            elif not resource.is_named:
                binding.remark = f'"{steps[end - 1]}" was taken for {resource.kind} by its fields, place and summaries'
        return binding

    def bind(self, endpoint: Operation, target: OurOperation, given: Mapping[str, Link]) -> Binding:
        """Unbound, with the reason, if the request cannot give the handler what it needs."""
        vocabulary = self.vocabularies[target.as_agent]
        inputs = self.inputs(endpoint, target.kind, as_agent=target.as_agent)
        placed = {key: link for key, link in self.path_ids(endpoint).items() if link.field in target.inputs}
        matcher = FieldMatcher(target.kind, vocabulary, is_request=True, taught=self.taught[target.kind])
        links = matcher.match(inputs, target.inputs, {**placed, **given})
        lacking = target.lacking({link.field for link in links.values()})
        spare = [leaf for leaf in inputs if leaf.place == "path" and leaf.key not in links]
        numbered = [leaf for leaf in inputs if leaf.key in placed and type_of(leaf.schema) not in ("string", None)]
        is_readable = endpoint.media in (None, FORM, URLENCODED) or is_json(endpoint.media)
        if not is_readable or (target.action == "upload" and endpoint.media not in (None, FORM)):
            obstacle = f"its body is {endpoint.media}"
        elif lacking:
            ambiguity = next((link.doubt for link in links.values() if link.doubt.endswith(f" {lacking[0]}")), "")
            obstacle = ambiguity or f"no field was found for {lacking[0]}"
        elif spare or numbered:
            obstacle = f"{(spare or numbered)[0].key} is not one of its UUIDs"
        else:
            sure = sum(not link.doubt for link in links.values())
            foreign = sum(
                leaf.required and leaf.key not in links and "properties" not in leaf.schema for leaf in inputs
            )
            return Binding(endpoint, target, inputs, links, score=0.3 * sure - 0.6 * foreign)
        return Binding(endpoint, remark=f"like {target.operation.id}, but {obstacle}")

    def inputs(self, endpoint: Operation, kind: str, *, as_agent: bool) -> list[Leaf]:
        parameters = [
            Leaf(
                f"{{{each['name']}}}" if each["in"] == "path" else each["name"],
                (each["name"],),
                each["schema"],
                each["required"],
                each["in"],
            )
            for each in endpoint.parameters
        ]
        return parameters + leaves(endpoint.body_definition, kind, self.vocabularies[as_agent], is_request=True)

    def path_ids(self, endpoint: Operation) -> dict[str, Link]:
        """The parameters that follow a known noun."""
        steps = steps_of(endpoint, self._base_path)
        owners = [self._resources.by_steps.get(steps[:index]) for index, step in enumerate(steps) if step == "{}"]
        return {
            f"{{{name}}}": Link(ours.ID_OF[owner.kind])
            for name, owner in zip(reversed(endpoint.path_schemas), reversed(owners), strict=False)
            if owner and owner.kind in ours.ID_OF
        }

    def _action(self, endpoint: Operation, resource: Resource, verbs: set[str], *, has_id: bool) -> tuple[str, str]:
        kind, method = resource.kind, endpoint.method
        fields = endpoint.body_definition.get("properties", {}).values()
        has_file = any(part.get("format") == "binary" for part in fields)
        is_link = kind == "Tag" and Link("knowledge_base_id") in self.path_ids(endpoint).values()
        if method == "GET":
            items = listed(endpoint.reply, self.vocabularies[kind in ours.AGENT_KINDS])
            if kind == "Agent":
                return kind, "get" if items is None else ""
            is_list = items is not None or not endpoint.reply
            return kind, "" if verbs - {"get", "list"} else "list" if is_list and not has_id else "get"
        if method not in ("POST", "PUT", "PATCH", "DELETE"):
            return kind, ""
        if "stop" in verbs:
            return "Message" if kind == "Conversation" else kind, "stop"
        if method == "DELETE" or "delete" in verbs:
            return kind, "detach" if is_link or (kind == "Tag" and "delete" in verbs and not has_id) else "delete"
        if is_link or "attach" in verbs:
            return kind, "attach"
        if kind == "Feedback":
            return kind, "create"
        if has_id or "update" in verbs or method == "PATCH":
            return kind, "" if has_file or verbs - {"update", "create"} or verbs == {"create"} else "update"
        if verbs & {"list", "get"}:
            return kind, "list" if "list" in verbs else "get"
        if kind == "Conversation" and self.bind(endpoint, ours.targets()["sendMessage"], {}).score > 0:
            kind = "Message"  # a conversation that starts with its first message
        return kind, "upload" if has_file and kind in ("File", "Document") else "create"


def settle_rivals(bindings: list[Binding]) -> None:
    """Of endpoints that would do the very same, only one that is clearly ahead stays bound."""
    groups: defaultdict[object, list[Binding]] = defaultdict(list)
    for binding in bindings:
        if target := binding.target:
            endpoint = binding.endpoint
            addressed = frozenset(link.field for key, link in binding.links.items() if key.startswith("{"))
            # One object may be changed by several routes, each for fields of its own.
            changes = frozenset(link.field for link in binding.links.values()) if target.action == "update" else None
            way = endpoint.method, endpoint.media, endpoint.only_streams
            groups[target.operation.id, addressed, changes, way].append(binding)
    for group in groups.values():
        best, *others = sorted(group, key=lambda binding: -binding.score)
        others = [each for each in others if each.resource is None or each.resource != best.resource]
        assert best.target is not None
        name = best.target.operation.id
        tied = [each for each in others if best.score - each.score < _CLEAR_LEAD]
        for binding in others:
            binding.target, binding.remark = None, f"like {name}, but {best.endpoint.label} fits it better"
        for binding in [best, *tied] if tied else ():
            rival = (tied[0] if binding is best else best).endpoint.label
            binding.target, binding.remark = None, f"ambiguous: this or {rival} could be {name}"
