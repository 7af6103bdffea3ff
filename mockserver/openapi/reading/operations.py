"""Reads the operations of a contract. One that cannot be read is kept with its problem, and spoils no other."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mockserver.documents.document import MAX_PROBLEMS, InvalidDocument
from mockserver.documents.schema import Location
from mockserver.errors import MockServerError
from mockserver.openapi.contract import METHODS, PATH_PARAMETER
from mockserver.openapi.reading.declarations import Declaration
from mockserver.openapi.reading.dialects import OpenApi, Swagger
from mockserver.openapi.reading.graph import RuleGraph
from mockserver.openapi.reading.source import ContractFile, TooLarge, expect
from mockserver.openapi.schemas import Node

MAX_OPERATIONS = 1000

# Is given the paths of a file's POSTs and the number of all its operations, and may raise before any schema is read.
Precheck = Callable[[list[str], int], None]

_RARE_METHODS = ("trace", "query")
_STATUS = re.compile(r"[1-5](?:[0-9]{2}|XX)|DEFAULT")
_ORIGIN = re.compile(r"[^/]*//[^/]*|(?:[^/]*\{[^/]*|localhost|[^/]*:[0-9]+|[^/]*\.[A-Za-z]{2,}|[0-9.]{7,})(?=/|$)")
_VERSIONED_ROOT = re.compile(r"(/(?:api|public|open|rest|external))*/v[0-9][^/{]*(?=/)")


class Declarations(NamedTuple):
    title: str
    base_path: str  # what clients' base URLs end in
    operations: list[Declaration]
    unreadable: list[str]  # the problem of each path whose operations are not known
    security_schemes: Node
    callbacks: list[Declaration]  # webhooks too: the requests that the service sends

    @property
    def problems(self) -> list[str]:
        return [*self.unreadable, *(each.problem for each in self.operations if each.problem)]


def read_declarations(
    path: Path, default_base_path: str = "", vet: Precheck | None = None, *, whole: bool = False
) -> Declarations:
    """`default_base_path` comes before the paths of a file that names no server.

    With `whole`, what the fake never serves is read too: callbacks, webhooks and rare methods.
    """
    return _OperationReader(ContractFile(path), default_base_path, whole).read(vet)


class _OperationReader:
    def __init__(self, source: ContractFile, default_base_path: str, whole: bool) -> None:
        self._source = source
        self._whole = whole
        self._callbacks: list[Declaration] = []
        self._graph = RuleGraph(source)
        self._dialect = (Swagger if source.is_swagger else OpenApi)(source, self._graph)
        prefix, self._base_path = _prefix_and_base_path(source.data, default_base_path)
        self._prefixes = [prefix, *_server_paths(source.data.get("servers"))]
        self._templates: dict[str, str] = {}
        self._unreadable: list[str] = []

    def read(self, vet: Precheck | None) -> Declarations:
        top, written = self._source.data, list(self._written())
        if len(written) > MAX_OPERATIONS:
            raise TooLarge(f"{self._source.document.name}: more than {MAX_OPERATIONS} operations")
        if vet:
            vet([path for path, method, _ in written if method == "post"], len(written))
        by_label: dict[str, Declaration] = {}
        for path, method, item in written:
            operation = self._operation(path, method, item)
            if by_label.setdefault(operation.label, operation) is not operation:
                self._report(operation, f"the same operation as {operation.label}; keep one")
                by_label[operation.label] = operation
        if self._whole:
            self._read_callbacks("webhook", top.get("webhooks") or top.get("x-webhooks") or {}, ("webhooks",))
        self._graph.finish()
        operations = list(by_label.values())
        for operation in (*operations, *self._callbacks):
            if problem := next(filter(None, map(self._graph.problems.get, operation.rules())), None):
                self._report(operation, problem)
        title = str(top["info"].get("title") or "") if isinstance(top.get("info"), dict) else ""
        schemes = self._dialect.security_schemes()
        declared = Declarations(title, self._base_path, operations, self._unreadable, schemes, self._callbacks)
        if all(each.problem for each in operations):
            raise InvalidDocument(declared.problems[:MAX_PROBLEMS] or [f"{self._source.document.name}: no operations"])
        return declared

    def _written(self) -> Iterator[tuple[str, str, Node]]:
        for path, written in self._source.data["paths"].items():
            if path.startswith("x-") or written is None:
                continue
            try:
                item = self._source.resolved(written, "a path") | written
                if not path.startswith("/"):
                    raise MockServerError("a path must start with a slash")
            except TooLarge:
                raise
            except MockServerError as error:
                self._unreadable.append(self._source.document.located(("paths", path), str(error)))
                continue
            for key in item if self._whole else ():
                if key == "additionalOperations" or (key.lower() in METHODS and key not in METHODS):
                    problem = "only operations under a usual method's name, in lower case, are read"
                    self._unreadable.append(self._source.document.located(("paths", path, key), problem))
            yield from ((path, method, item) for method in self._methods(item))

    def _methods(self, item: Node) -> list[str]:
        return [method for method in (*METHODS, *(_RARE_METHODS if self._whole else ())) if method in item]

    def _read_callbacks(self, owner: str, items: object, at: Location) -> None:
        try:
            for name, written in self._source.resolved(items, "a callback").items():
                item = {} if name.startswith("x-") else self._source.resolved(written, "a callback")
                for method in self._methods(item):
                    callback = Declaration(method.upper(), f"{name} ({owner})", name)
                    self._fill(callback, self._source.resolved(item[method], "an operation"), item, ())
                    self._callbacks.append(callback)
        except TooLarge:
            raise
        except MockServerError as error:
            self._unreadable.append(self._source.document.located(at, str(error)))

    def _operation(self, path: str, method: str, item: Node) -> Declaration:
        raw = item[method]
        servers = [owner.get("servers") for owner in (raw, item) if isinstance(owner, dict)]
        prefix, *others = next(filter(None, map(_server_paths, servers)), self._prefixes)
        # Paths that differ only in their parameters' names are one route, under the first one's names.
        whole = self._templates.setdefault(PATH_PARAMETER.sub("{}", prefix + path), prefix + path)
        operation = Declaration(method.upper(), whole, path, [other + path for other in others])
        try:
            raw = self._source.resolved(raw, "an operation")
            names = PATH_PARAMETER.findall(prefix + path)
            if len(set(names)) < len(names):
                raise MockServerError("a path must name each parameter once")
            self._fill(operation, raw, item, zip(names, PATH_PARAMETER.findall(whole), strict=True))
            for name, items in expect(raw.get("callbacks") or {}, dict, '"callbacks"').items() if self._whole else ():
                self._read_callbacks(f"callback {name} of {operation.label}", items, ("paths", path, method))
        except TooLarge:
            raise
        except MockServerError as error:
            self._report(operation, str(error))
            return operation.disabled()
        return operation

    def _fill(self, operation: Declaration, raw: Node, item: Node, path_names: Iterable[tuple[str, str]]) -> None:
        """`path_names` has each path parameter's name as it is written, and as its route has it."""
        operation.id = str(raw.get("operationId") or "")
        operation.summary = str(raw.get("summary") or "")
        operation.tags = raw["tags"] if isinstance(raw.get("tags"), list) else []
        operation.deprecated = raw.get("deprecated") is True
        operation.bases = {key: str(raw[key]) for key in ("x-basis", "x-fields-basis") if key in raw}
        ways = raw.get("security", self._source.data.get("security"))
        operation.security = [_scopes(way) for way in ways if isinstance(way, dict)] if isinstance(ways, list) else []
        given = self._dialect.parameters_of(item) | self._dialect.parameters_of(raw)
        for old, new in path_names:
            declared = given.pop(("path", old), {"name": old, "in": "path", "type": "string"})
            operation.parameters.append(self._dialect.parameter(declared)._replace(name=new, required=True))
        operation.parameters += [self._dialect.parameter(each) for key, each in given.items() if _is_checked(*key)]
        if self._whole:
            operation.strays = {key[1]: self._dialect.parameter(given[key]) for key in given if key[0] == "path"}
        operation.bodies, operation.body_required = self._dialect.bodies(raw, list(given.values()))
        responses: dict[str, Any] = self._source.resolved(raw.get("responses") or {}, '"responses"')
        for status, response in responses.items():
            if _STATUS.fullmatch(status.upper()):
                answer = self._dialect.answer(raw, self._source.resolved(response or {}, "a response"))
                operation.answers[status.upper().replace("DEFAULT", "default")] = answer

    def _report(self, operation: Declaration, problem: str) -> None:
        at = ("paths", operation.written_path, operation.method.lower())
        operation.problem = operation.problem or self._source.document.located(at, problem)


def _scopes(way: Node) -> dict[str, list[str]]:
    return {scheme: list(map(str, scopes)) if isinstance(scopes, list) else [] for scheme, scopes in way.items()}


def _is_checked(place: str, name: str) -> bool:
    """OpenAPI says that three headers are not parameters, even where a file lists them."""
    is_header = place == "header" and name not in ("authorization", "content-type", "accept")
    return is_header or place in ("query", "cookie")


def _prefix_and_base_path(top: Node, default: str) -> tuple[str, str]:
    """What comes before the file's paths, and what clients' base URLs end in. `default` is for a silent file."""
    prefix = next(iter(_server_paths(top.get("servers"))), None)
    if top.get("basePath") or top.get("host"):
        prefix = _tidy(str(top.get("basePath") or ""))
    paths = [path for path in top["paths"] if not path.startswith("x-")]
    roots = [root[0] for path in paths if (root := _VERSIONED_ROOT.match(path))]
    if 2 * len(roots) > len(paths):
        return prefix or "", (prefix or "") + max(dict.fromkeys(roots), key=roots.count)
    return (default, default) if prefix is None else (prefix, prefix)


def _server_paths(servers: Any) -> list[str]:
    paths = [_server_path(each) for each in servers if isinstance(each, dict)] if isinstance(servers, list) else []
    return [each for each in paths if each is not None]


def _server_path(server: Node) -> str | None:
    """None if the server has only a placeholder for the whole URL."""
    url, variables = str(server.get("url") or "")[:2000], server.get("variables")
    for name, variable in variables.items() if isinstance(variables, dict) else ():
        if isinstance(variable, dict) and variable.get("default") is not None:
            url = url.replace(f"{{{name}}}", str(variable["default"]))[:2000]
    if not url or re.fullmatch(r"\{[^/]*\}", url):
        return None
    origin = _ORIGIN.match(url)
    return _tidy(re.split("[?#]", url[origin.end() if origin else 0 :])[0])


def _tidy(path: str) -> str:
    return "".join(f"/{segment}" for segment in path.strip().split("/") if segment not in ("", ".", ".."))
