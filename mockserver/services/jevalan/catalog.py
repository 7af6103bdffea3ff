"""The flows and capabilities that are served, and how a change to their files changes them."""

from collections.abc import Callable, Collection, Iterable, Mapping
from copy import copy
from functools import cached_property
from typing import Generic, Literal, NamedTuple, Self, TypedDict, TypeVar

import orjson

from mockserver.errors import did_you_mean
from mockserver.services.jevalan.config import Config
from mockserver.services.jevalan.errors import Invalid
from mockserver.services.jevalan.events import Announcement
from mockserver.services.jevalan.flows.model import Flow
from mockserver.services.jevalan.flows.signals import Signals, UnknownSignal
from mockserver.services.jevalan.flows.validation import parse_flow
from mockserver.services.jevalan.hub.capability import Capability, parse_capability, specialists_named, unknown_flow
from mockserver.services.jevalan.values import Json, to_json

# Also keys of the fixtures document. Schemas are the files that a capability names with `$file`.
FILE_KINDS: tuple[Literal["flows", "signals", "capabilities", "schemas"], ...] = (
    "flows",
    "signals",
    "capabilities",
    "schemas",
)
Files = Mapping[str, str | Invalid]  # each one's text, or why it cannot be read
Changes = Mapping[str, Mapping[str, str | Invalid | None]]  # by kind and name; None deletes
T = TypeVar("T", Flow, Capability)


class FileName(NamedTuple):
    kind: str
    name: str


class RegistryHistory(TypedDict, total=False):
    invalid: dict[str, str]
    revisions: dict[str, int]
    setbacks: int


class CatalogHistory(TypedDict, total=False):
    flows: RegistryHistory
    capabilities: RegistryHistory
    former_versions: dict[str, list[str]]


class Registry(Generic[T]):
    """The flows, or the capabilities. A bad edit leaves the old version serving, so a name can also be invalid."""

    def __init__(
        self, noun: str, describe: Callable[[T], dict[str, Json]], content: Callable[[T, str], object]
    ) -> None:
        self.served: dict[str, T] = {}
        self.texts: dict[str, str] = {}  # of what is served
        self.invalid: dict[str, str] = {}
        self.revisions: dict[str, int] = {}  # a removed name stays here
        self.setbacks = 0  # invalid and removed events so far
        self._noun = noun
        self._describe: Callable[[T], dict[str, Json]] = describe
        self._content: Callable[[T, str], object] = content

    def copy(self) -> Self:
        twin = copy(self)
        twin.served, twin.texts = dict(self.served), dict(self.texts)
        twin.invalid, twin.revisions = dict(self.invalid), dict(self.revisions)
        return twin

    def names(self) -> Collection[str]:
        """Gives each name that is served, is invalid, or was removed."""
        return self.revisions.keys() | self.invalid.keys()

    def why_absent(self, name: str) -> str:
        """Gives the tail of the reason for a request that names one which is not served."""
        if name in self.invalid:
            return f"; it is invalid: {self.invalid[name]}"
        if name in self.names():
            return "; it was removed"
        return did_you_mean(name, self.served)

    def read(self, name: str, text: str | Invalid | None, parse: Callable[[str, str], T]) -> list[Announcement]:
        if text is None:
            return self._remove(name)
        try:
            if isinstance(text, Invalid):
                raise Invalid(text)
            item = parse(name, text)
        except Invalid as error:
            if self.invalid.get(name) == str(error):
                return []
            self.invalid[name] = str(error)
            return [self._setback(name, "invalid", reason=str(error))]
        self.invalid.pop(name, None)
        old = self.served.get(name)
        is_news = old is None or self._content(old, self.texts[name]) != self._content(item, text)
        self.served[name], self.texts[name] = item, text
        if not is_news:
            return []
        self.revisions[name] = self.revisions.get(name, 0) + 1
        return [self.loaded(name)]

    def withdraw(self, name: str, reason: str) -> list[Announcement]:
        """Stops serving what has become invalid. The daemon numbers the removal first, and sends it second."""
        removal: list[Announcement] = self._remove(name)
        self.invalid[name] = reason
        return [self._setback(name, "invalid", reason=reason), *removal]

    def _remove(self, name: str) -> list[Announcement]:
        if name not in self.served and name not in self.invalid:
            return []
        for entries in (self.served, self.texts, self.invalid):
            entries.pop(name, None)
        self.revisions.setdefault(name, 0)
        return [self._setback(name, "removed")]

    def loaded(self, name: str) -> Announcement:
        payload = {self._noun: name} | self._describe(self.served[name])
        return Announcement(f"{self._noun}:{name}:{self.revisions[name]}", f"{self._noun.upper()}_LOADED", payload)

    def _setback(self, name: str, what: str, **details: str) -> Announcement:
        self.setbacks += 1
        kind = f"{self._noun}_{what}".upper()
        return Announcement(f"{self._noun}:{name}:{what}:{self.setbacks}", kind, {self._noun: name, **details})

    def history(self) -> RegistryHistory:
        return {"invalid": dict(self.invalid), "revisions": dict(self.revisions), "setbacks": self.setbacks}

    def resume(self, history: RegistryHistory) -> None:
        self.invalid.update(history.get("invalid", ()))
        self.revisions.update(history.get("revisions", ()))
        self.setbacks = history.get("setbacks", self.setbacks)


class Catalog:
    """The daemon's files. It never changes once it is in use, so sandboxes share one until they change a file."""

    def __init__(self, config: Config) -> None:
        self.files: dict[str, Files] = {kind: {} for kind in FILE_KINDS}
        self.signals = Signals({})
        self.flows = Registry("flow", _describe_flow, lambda flow, _: to_json(flow.definition()))
        self.capabilities = Registry("capability", _describe_capability, lambda item, text: (text, item.entry))
        self._config = config
        self._on_purpose: frozenset[FileName] = frozenset()  # those that may be invalid
        self._former_versions: dict[str, list[str]] = {}  # of capabilities, by name

    def changed(self, changes: Changes) -> tuple["Catalog", list[Announcement]]:
        """Gives the catalog after these changes, and the events that tell of them."""
        new = self._copy()
        for kind, changed in changes.items():
            new.files[kind] = {name: text for name, text in {**self.files[kind], **changed}.items() if text is not None}
        flows, capabilities = set(changes.get("flows", ())), set(changes.get("capabilities", ()))
        if changes.get("signals"):
            new.signals = Signals(new.files["signals"])
            flows.update(new.files["flows"])
        events = []
        for name in sorted(flows):
            events += new._read_flow(name)
        if changes.get("schemas") or new.flows.served.keys() != self.flows.served.keys():
            capabilities.update(new.files["capabilities"])
            events += new._withdraw_orphans()
        for name in sorted(capabilities):
            events += new._read_capability(name)
        new._remember_versions(self.capabilities.served.values())
        return new, events

    def _copy(self) -> "Catalog":
        twin = Catalog(self._config)
        twin.files = dict(self.files)
        twin.signals = self.signals
        twin.flows = self.flows.copy()
        twin.capabilities = self.capabilities.copy()
        twin._on_purpose = self._on_purpose
        twin._former_versions = dict(self._former_versions)
        return twin

    def _remember_versions(self, before: Iterable[Capability]) -> None:
        for old in before:
            now = self.capabilities.served.get(old.name)
            if now is None or now.version != old.version:
                self._former_versions[old.name] = sorted({*self._former_versions.get(old.name, ()), old.version})

    def once_served(self, capability: str, version: str) -> bool:
        return version in self._former_versions.get(capability, ())

    def explains_absence(self, file: FileName) -> bool:
        """Says whether a flow or a capability is missing because it was removed, or made invalid on purpose."""
        registry = self.flows if file.kind == "flows" else self.capabilities
        if file.name in registry.invalid:
            return file in self._on_purpose
        return file.name in registry.revisions

    def _read_flow(self, name: str) -> list[Announcement]:
        def parse(name: str, text: str) -> Flow:
            try:
                return parse_flow(name, text, self._config, self.signals)
            except UnknownSignal as unknown:
                cause = self.signals.invalid.get(unknown.signal)
                raise Invalid(f"{unknown} ({cause})" if cause else unknown) from None

        return self.flows.read(name, self.files["flows"].get(name), parse)

    def _read_capability(self, name: str) -> list[Announcement]:
        def parse(name: str, text: str) -> Capability:
            return parse_capability(name, text, self.files["schemas"], self.flows.served)

        return self.capabilities.read(name, self.files["capabilities"].get(name), parse)

    def _withdraw_orphans(self) -> list[Announcement]:
        events = []
        for name, capability in sorted(self.capabilities.served.items()):
            if (flow := capability.provider.flow) is not None and flow not in self.flows.served:
                events += self.capabilities.withdraw(name, str(unknown_flow(flow)))
        return events

    def announcements(self) -> Iterable[Announcement]:
        """Gives what a new subscriber is told."""
        for registry in (self.flows, self.capabilities):
            yield from map(registry.loaded, sorted(registry.served))

    @cached_property
    def flow_listing(self) -> bytes:
        definitions = {name: flow.definition() for name, flow in self.flows.served.items()}
        return to_json({"flows": definitions, "invalid": self.flows.invalid})

    @cached_property
    def specialists(self) -> dict[str, str]:
        return specialists_named(self.export()["capabilities"].values())

    def problems(self) -> dict[FileName, str]:
        """Says why each invalid file is so."""
        problems = {FileName("signals", name): reason for name, reason in self.signals.invalid.items()}
        for name, reason in self.flows.invalid.items():
            problems[FileName("flows", name)] = f"flow {name}: {reason}"
        for name, reason in self.capabilities.invalid.items():
            problems[FileName("capabilities", name)] = f"capability {name}: {reason}"
        return problems

    def problems_since(self, before: "Catalog", changed: FileName) -> dict[FileName, str]:
        """Gives the problems of a changed file, and of those that the change has broken."""
        known = before.problems()
        return {file: reason for file, reason in self.problems().items() if file == changed or file not in known}

    def undeclared_problems(self) -> dict[FileName, str]:
        return {file: reason for file, reason in self.problems().items() if file not in self._on_purpose}

    def allow_invalid(self, files: Iterable[FileName]) -> None:
        self._on_purpose = self._on_purpose.union(files)

    def invalid_on_purpose(self) -> dict[str, list[str]]:
        """Gives the fixtures' `allow_invalid` for the files that are invalid now."""
        names: dict[str, list[str]] = {}
        for kind, name in sorted(self._on_purpose.intersection(self.problems())):
            names.setdefault(kind, []).append(name)
        return names

    def history(self) -> CatalogHistory:
        history = CatalogHistory(flows=self.flows.history(), capabilities=self.capabilities.history())
        if self._former_versions:
            history["former_versions"] = dict(self._former_versions)
        return history

    def resume(self, history: CatalogHistory) -> None:
        self.flows.resume(history.get("flows", {}))
        self.capabilities.resume(history.get("capabilities", {}))
        self._former_versions = history.get("former_versions", {})

    def export(self) -> dict[str, dict[str, str]]:
        """Gives the text of each readable file by kind and name. After a bad edit, it is the text that still serves."""
        texts = {
            kind: {name: text for name, text in files.items() if isinstance(text, str)}
            for kind, files in self.files.items()
        }
        texts["flows"].update(self.flows.texts)
        texts["capabilities"].update(self.capabilities.texts)
        return texts


def _describe_flow(flow: Flow) -> dict[str, Json]:
    return {"nodes": len(flow.nodes), "definition": orjson.Fragment(to_json(flow.definition(instructions=False)))}


def _describe_capability(capability: Capability) -> dict[str, Json]:
    return {
        "version": capability.version,
        "provider": capability.provider.id,
        "provider_type": capability.provider.kind,
        "flow": capability.provider.flow,
        "description": capability.entry["description"] or None,
        "input_fields": capability.input_schema.fields or None,
        "decision_fields": capability.decision_schema.fields or None,
    }
