"""The path that comes before an operation's own: Swagger's `basePath`, or that of OpenAPI's first server."""

import re
from typing import Any

from mockserver.openapi.schemas import Node

_ORIGIN = re.compile(r"[^/]*//[^/]*|(?:[^/]*\{[^/]*|localhost|[^/]*:[0-9]+|[^/]*\.[A-Za-z]{2,}|[0-9.]{7,})(?=/|$)")
_VERSIONED_ROOT = re.compile(r"(/(?:api|public|open|rest|external))*/v[0-9][^/{]*(?=/)")


def prefix_and_base_path(top: Node, default: str) -> tuple[str, str]:
    """What comes before the file's paths, and what clients' base URLs end in. `default` is for a silent file."""
    prefix = server_path(top.get("servers"))
    if top.get("basePath") or top.get("host"):
        prefix = _tidy(str(top.get("basePath") or ""))
    paths = [path for path in top["paths"] if not path.startswith("x-")]
    roots = [root[0] for path in paths if (root := _VERSIONED_ROOT.match(path))]
    if 2 * len(roots) > len(paths):
        return prefix or "", (prefix or "") + max(dict.fromkeys(roots), key=roots.count)
    return (default, default) if prefix is None else (prefix, prefix)


def server_path(servers: Any) -> str | None:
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
