"""What a service gives to be checked. Each has one, `PROFILE` in its folder's `conformance/profile.py`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, NamedTuple

from mockserver.conformance.client import Client
from mockserver.conformance.guard import Guard
from mockserver.conformance.replay.profile import ReplayProfile
from mockserver.conformance.results import Result
from mockserver.conformance.target import Dialect, Target
from mockserver.definition import Definition
from mockserver.openapi.contract import Contract, Operation
from mockserver.openapi.references import bundled_contract

Check = Callable[[Client], None]
Fields = dict[str, object]
Progress = Callable[[str], None]


class Rule(NamedTuple):
    code: str  # several rules may share one
    name: str
    basis: str
    check: Check
    expects_429: bool  # otherwise a 429 means only that the run was too fast


def rule(code: str, basis: str = "documented", *, expects_429: bool = False) -> Callable[[Check], Rule]:
    """Makes a rule of a function, whose docstring is the rule's title in reports."""
    return lambda check: Rule(code, f"{code}-{check.__name__.replace('_', '-')}", basis, check, expects_429)


def rules_of(module: ModuleType) -> list[Rule]:
    rules = [each for each in vars(module).values() if isinstance(each, Rule)]
    return sorted(rules, key=lambda rule: (len(rule.code), rule.code))


class Seeds:
    """Real ids by our field names, so that generated requests get past 404. Each is obtained when first needed."""

    # By operation: the value that it must have been called on, and then those that are lost.
    DESTROYS: ClassVar[dict[str, list[str]]] = {}

    def __init__(self, client: Client) -> None:
        self.client = client
        self._values: Fields = {}
        self._given_up: set[str] = set()

    def for_operation(self, operation: Operation) -> Fields:
        names = self.needed_by(operation)
        for name in names:
            if name not in self._values and name not in self._given_up:
                self._given_up.add(name)
                self._values |= self.obtain(name)
                self._given_up -= self._values.keys()
        return self._known(*names)

    def succeeded(self, operation: str, path_values: Collection[object]) -> None:
        """Forgets what the operation has destroyed."""
        target, *lost = self.DESTROYS.get(operation, [""])
        if target in self._values and self._values[target] in path_values:
            self._values = {name: value for name, value in self._values.items() if name not in lost}

    def needed_by(self, operation: Operation) -> list[str]:
        return list(operation.path_schemas)

    def obtain(self, name: str) -> Fields:
        """Finds or creates a value for the name, and gives it with any others that come with it."""
        return {}

    def _known(self, *names: str) -> Fields:
        return {name: self._values[name] for name in names if name in self._values}


class Cleaner:
    """Deletes what a run creates in someone's account. This one suits a service in which nothing can be created."""

    def __init__(self, client: Client, progress: Progress) -> None:
        pass

    def look_around(self) -> None:
        """Notes what is there before the run."""

    def clean_up(self) -> None:
        """Deletes what was created since the last call."""

    def finish(self) -> None:
        """Deletes all that is left."""

    def result(self) -> Result | None:
        """Names whatever may remain."""
        return None


class ServiceFlag(NamedTuple):
    default: str
    metavar: str
    summary: str


class Profile:
    """What a run needs of a service. The defaults suit one with no keys, and let only reads reach a URL."""

    base_path = ""  # what the service's URL ends in
    guard = Guard
    cleaner = Cleaner
    seeds = Seeds
    replay = ReplayProfile
    lists: Sequence[str] = ()  # operations read first, from which the guard learns what was there before the run
    key_of_scheme: Mapping[str, str] = {}  # for each security scheme, the variable that holds its key
    special_keys: Sequence[str] = ()  # further variables, for rules
    keys_are_optional = False  # whether an operation is tried even if its key is not set
    permissions: Mapping[str, str] = {}  # the help of each --allow-NAME that its guard reads
    flags: Mapping[str, ServiceFlag] = {}  # each --SERVICE-NAME, whose value goes to the target's settings

    def __init__(self, definition: Definition, rules: Sequence[Rule] = ()) -> None:
        self.definition, self.name, self.rules = definition, definition.name, rules

    def dialect(self, files: Mapping[str, Path], progress: Progress) -> Dialect:
        """Builds the dialect from `files`, which holds those of the definition's options that were given."""
        dialect = Dialect(Contract(bundled_contract(self.definition.contracts / f"{self.name}.yaml")))
        dialect.base_path = self.base_path
        return dialect

    def target(self, url: str, dialect: Dialect, keys: Mapping[str, str], **details: Any) -> Target:
        """Describes the server at a URL. `details` are further fields of the `Target`."""
        sent = {scheme: key for scheme, key in self.key_of_scheme.items() if key in keys or not self.keys_are_optional}
        details.setdefault("settings", {name: flag.default for name, flag in self.flags.items()})
        return Target(self.name, url.removesuffix(dialect.base_path), dialect, keys, sent, **details)

    def arrange(self, handle: Any, dialect: Dialect) -> Target:
        """Sets the fake up through its handle, so that every rule can be provoked."""
        return self.target(handle.url, dialect, {}, disposable=True)

    def check_permissions(self, permissions: Collection[str]) -> None:
        """Raises `MockServerError` if they do not go together."""

    def check_keys(self, keys: Collection[str]) -> None:
        """Raises `MockServerError` if a run against a URL cannot do with these."""

    def is_error(self, body: object) -> bool:
        """Whether a reply reports an error in spite of its 2xx status."""
        return False
