"""The daemon's own configuration file, read by the daemon's rules. Those of our fixtures are more forgiving."""

from pathlib import Path

from mockserver.documents.document import InvalidDocument, UserDocument, read_text
from mockserver.documents.schema import Schema
from mockserver.services.jevalan.dialect import (
    BadYaml,
    Slot,
    boolean,
    free,
    map_of,
    optional,
    read_yaml,
    record,
    text,
    unsigned,
)
from mockserver.services.jevalan.values import Json


def _route(slot: Slot) -> dict[str, Json]:
    """Reads a route. The daemon reads it untagged, so its scalars are typed and the long form ignores unknown keys."""
    route = free(slot)
    route = route if isinstance(route, dict) else {"members": route}
    members, allow_cloud = route.get("members"), route.get("allow_cloud", False)
    if isinstance(allow_cloud, bool) and isinstance(members, list) and all(map(_is_member, members)):
        return {"allow_cloud": allow_cloud, "members": members}
    raise slot.problem(
        "data did not match any variant of untagged enum RawRoute; "
        "each member is a backend and a model, in quotes if it reads as a number or a boolean"
    )


def _is_member(value: Json) -> bool:
    types = {key: type(item) for key, item in value.items()} if isinstance(value, dict) else {}
    return types == {"backend": str, "model": str}


_TEXT, _FLAG, _COUNT = optional(text), optional(boolean), optional(unsigned)
_BACKEND = record(
    "RawBackend",
    {"url": text, "path": _TEXT, "api_key_env": _TEXT, "timeout_ms": _COUNT, "cloud": boolean},
    required=("url",),
)
_CONFIG = record(
    "RawConfig",
    {
        "server": record("RawServer", {"addr": _TEXT, "token_env": _TEXT}),
        "backends": optional(map_of(_BACKEND)),
        "routes": map_of(_route),
        "sessions": record("RawSessions", {"enabled": _FLAG, "capture": _TEXT, "dir": _TEXT, "retention_days": _COUNT}),
        "default_backend": _TEXT,
        "flows_dir": _TEXT,
        "hub": record("RawHub", {"capabilities_dir": _TEXT, "allow_exec": _FLAG, "signals_dir": _TEXT}),
    },
)


def read_config_file(path: Path, schema: Schema) -> UserDocument:
    """Reads the file, and raises `InvalidDocument` if the daemon would not start with it."""
    source = read_text(path, encoding="utf-8")  # the daemon does not skip a byte-order mark
    try:
        return UserDocument(read_yaml(source, _CONFIG), schema, str(path), path, source)
    except BadYaml as error:
        raise InvalidDocument([f"{path}:{error.line}: the daemon would not start; it says: {error}"]) from None
