"""Reads the operations of a contract. One that cannot be read is kept with its problem, and spoils no other."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mockserver.documents.document import MAX_PROBLEMS, InvalidDocument
from mockserver.errors import MockServerError
from mockserver.openapi.contract import METHODS, PATH_PARAMETER
from mockserver.openapi.reading.declarations import Declaration
from mockserver.openapi.reading.dialects import OpenApi, Swagger
from mockserver.openapi.reading.graph import RuleGraph
from mockserver.openapi.reading.source import ContractFile, TooLarge
from mockserver.openapi.schemas import Node

MAX_OPERATIONS = 1000

# Is given the paths of a file's POSTs and the number of all its operations, and may raise before any schema is read.
Precheck = Callable[[list[str], int], None]

_STATUS = re.compile(r"[1-5](?:[0-9]{2}|XX)|DEFAULT")
_ORIGIN = re.compile(r"[^/]*//[^/]*|(?:[^/]*\{[^/]*|localhost|[^/]*:[0-9]+|[^/]*\.[A-Za-z]{2,}|[0-9.]{7,})(?=/|$)")
_VERSIONED_ROOT = re.compile(r"(/(?:api|public|open|rest|external))*/v[0-9][^/{]*(?=/)")


class Declarations(NamedTuple):
    title: str
    base_path: str  # what clients' base URLs end in
    operations: list[Declaration]
    unreadable: list[str]  # the problem of each path whose operations are not known
    security_schemes: Node

    @property
    def problems(self) -> list[str]:
        return [*self.unreadable, *(each.problem for each in self.operations if each.problem)]


def read_declarations(path: Path, default_base_path: str = "", vet: Precheck | None = None) -> Declarations:
    """`default_base_path` comes before the paths of a file that names no server."""
    return _OperationReader(ContractFile(path), default_base_path).read(vet)


class _OperationReader:
    def __init__(self, source: ContractFile, default_base_path: str) -> None:
        self._source = source
        self._graph = RuleGraph(source)
        self._dialect = (Swagger if source.is_swagger else OpenApi)(source, self._graph)
        self._prefix, self._base_path = _prefix_and_base_path(source.data, default_base_path)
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
        self._graph.finish()
        operations = list(by_label.values())
        for operation in operations:
            if problem := next(filter(None, map(self._graph.problems.get, operation.rules())), None):
                self._report(operation, problem)
        title = str(top["info"].get("title") or "") if isinstance(top.get("info"), dict) else ""
        declared = Declarations(title, self._base_path, operations, self._unreadable, self._dialect.security_schemes())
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
            yield from ((path, method, item) for method in METHODS if method in item)

    def _operation(self, path: str, method: str, item: Node) -> Declaration:
        raw = item[method]
        servers = (owner.get("servers") for owner in (raw, item) if isinstance(owner, dict))
        prefix = next((each for each in map(_server_path, servers) if each is not None), self._prefix)
        # Paths that differ only in their parameters' names are one route, under the first one's names.
        whole = self._templates.setdefault(PATH_PARAMETER.sub("{}", prefix + path), prefix + path)
        operation = Declaration(method.upper(), whole, path)
        try:
            self._fill(operation, self._source.resolved(raw, "an operation"), item, prefix + path)
        except TooLarge:
            raise
        except MockServerError as error:
            self._report(operation, str(error))
            return operation.disabled()
        return operation

    def _fill(self, operation: Declaration, raw: Node, item: Node, written_path: str) -> None:
        operation.id = str(raw.get("operationId") or "")
        operation.summary = str(raw.get("summary") or "")
        operation.tags = raw["tags"] if isinstance(raw.get("tags"), list) else []
        operation.deprecated = raw.get("deprecated") is True
        ways = raw.get("security", self._source.data.get("security"))
        operation.security = [_scopes(way) for way in ways if isinstance(way, dict)] if isinstance(ways, list) else []
        names = PATH_PARAMETER.findall(written_path)
        if len(set(names)) < len(names):
            raise MockServerError("a path must name each parameter once")
        given = self._dialect.parameters_of(item) | self._dialect.parameters_of(raw)
        for old, new in zip(names, PATH_PARAMETER.findall(operation.path), strict=True):
            declared = given.get(("path", old), {"name": old, "in": "path", "type": "string"})
            operation.parameters.append(self._dialect.parameter(declared)._replace(name=new, required=True))
        operation.parameters += [self._dialect.parameter(each) for key, each in given.items() if _is_checked(*key)]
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
    prefix = _server_path(top.get("servers"))
    if top.get("basePath") or top.get("host"):
        prefix = _tidy(str(top.get("basePath") or ""))
    paths = [path for path in top["paths"] if not path.startswith("x-")]
    roots = [root[0] for path in paths if (root := _VERSIONED_ROOT.match(path))]
    if 2 * len(roots) > len(paths):
        return prefix or "", (prefix or "") + max(dict.fromkeys(roots), key=roots.count)
    return (default, default) if prefix is None else (prefix, prefix)


def _server_path(servers: Any) -> str | None:
    """None if the list names no server, or only a placeholder for the whole URL."""
    if not (isinstance(servers, list) and servers and isinstance(servers[0], dict)):
        return None
    url, variables = str(servers[0].get("url") or "")[:2000], servers[0].get("variables")
    for name, variable in variables.items() if isinstance(variables, dict) else ():
        if isinstance(variable, dict) and variable.get("default") is not None:
            url = url.replace(f"{{{name}}}", str(variable["default"]))[:2000]
    if not url or re.fullmatch(r"\{[^/]*\}", url):
        return None
    origin = _ORIGIN.match(url)
    return _tidy(re.split("[?#]", url[origin.end() if origin else 0 :])[0])


def _tidy(path: str) -> str:
    return "".join(f"/{segment}" for segment in path.strip().split("/") if segment not in ("", ".", ".."))
