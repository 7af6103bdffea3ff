"""From a capability's manifest to a `Capability`, or to the first error that the daemon would report."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Literal, NamedTuple, Required, TypedDict, cast

from mockserver.services.jevalan.dialect import free, list_of, one_of, optional, read_yaml, record, text, unsigned
from mockserver.services.jevalan.errors import Invalid
from mockserver.services.jevalan.expressions.compiled import Expression, parse_expression
from mockserver.services.jevalan.hub.schemas import UserSchema
from mockserver.services.jevalan.values import Json, NotJson, parse_json, quoted, to_json, trimmed

DAEMON_VERSION = "0.1.0"
CAPABILITY_NAME = re.compile(r"[a-z0-9-]+(\.[a-z0-9-]+)+")
_VARIABLE = re.compile(r"\$\{([^}]*)(\}?)")
_VARIABLE_NAME = re.compile(r"[A-Z_][A-Z0-9_]*")
_SCHEMA_KEYS: tuple[Literal["input_schema", "decision_schema"], ...] = ("input_schema", "decision_schema")
_KINDS = ("flow", "exec", "http")

_MANIFEST = record(
    "CapabilityDef",
    {
        "manifest_version": text,
        "namespace": text,
        "version": text,
        "description": text,
        "publisher": optional(record("PublisherDef", {"repo": text, "license": optional(text)}, required=("repo",))),
        "requires": record(
            "RequiresDef",
            {
                "runtime": optional(text),
                "env": list_of(text),
                "network": list_of(text),
                "platform": one_of("any", "unix", "windows"),
            },
        ),
        "input_schema": free,
        "decision_schema": free,
        "provider": record(
            "ProviderDef",
            {
                "id": text,
                "version": optional(text),
                "flow": optional(text),
                "exec": optional(record("ExecDef", {"command": list_of(text), "env": list_of(text)}, ("command",))),
                "http": optional(record("HttpDef", {"url": text}, required=("url",))),
                "abstain_when": optional(text),
                "error_when": optional(text),
            },
            required=("id",),
        ),
        "defaults": record("DefaultsDef", {"deadline_ms": unsigned}, required=("deadline_ms",)),
    },
    required=("manifest_version", "namespace", "version", *_SCHEMA_KEYS, "provider", "defaults"),
)


class ProviderFields(TypedDict, total=False):
    id: Required[str]
    version: str
    flow: str
    exec: dict[str, list[str]]
    http: dict[str, str]
    abstain_when: str
    error_when: str


class Manifest(TypedDict, total=False):
    """A capability as its file gives it."""

    manifest_version: Required[str]
    namespace: Required[str]
    version: Required[str]
    description: str
    publisher: dict[str, str]
    requires: dict[str, str | list[str]]
    input_schema: Required[Json]
    decision_schema: Required[Json]
    provider: Required[ProviderFields]
    defaults: Required[dict[str, int]]


class Provider(NamedTuple):
    id: str
    version: str
    kind: str
    flow: str | None
    url: str | None
    abstain_when: Expression | None
    error_when: Expression | None


class Capability(NamedTuple):
    name: str
    version: str
    deadline_ms: int
    provider: Provider
    input_schema: UserSchema
    decision_schema: UserSchema
    entry: dict[str, Json]  # as the listing publishes it


def schema_files_named(manifests: Iterable[str | Invalid]) -> list[str]:
    paths = (_file_named(fields[key]) for fields in _readable(manifests) for key in _SCHEMA_KEYS)
    return [path for path in paths if path and _stays_inside(path)]


def specialists_named(manifests: Iterable[str | Invalid]) -> dict[str, str]:
    """Gives the kind of each `http` and `exec` provider, by its id."""
    providers = [fields["provider"] for fields in _readable(manifests)]
    return {provider["id"]: kind for provider in providers for kind in ("exec", "http") if kind in provider}


def _read_manifest(manifest: str) -> Manifest:
    return cast(Manifest, read_yaml(manifest, _MANIFEST))


def _readable(manifests: Iterable[str | Invalid]) -> Iterator[Manifest]:
    """Gives the manifests that have the right shape. Reading that much needs neither the flows nor CEL."""
    for manifest in manifests:
        if isinstance(manifest, str):
            with suppress(Invalid):
                yield _read_manifest(manifest)


def parse_capability(
    name: str, manifest: str, files: Mapping[str, str | Invalid], flows: Collection[str]
) -> Capability:
    """Reads and checks a capability, or raises `Invalid`. `files` are the texts of the schema files."""
    if not CAPABILITY_NAME.fullmatch(name):
        raise Invalid(f"nombre de capacidad inválido: {quoted(name)}")
    fields = _read_manifest(manifest)
    if fields["manifest_version"] != "2":
        raise Invalid(
            f'manifiesto inválido: manifest_version {quoted(fields["manifest_version"])} no soportada: se espera "2". '
            "El manifiesto v1 no declara namespace ni requires"
        )
    if not trimmed(fields["namespace"]):
        raise Invalid("manifiesto inválido: namespace es obligatorio y no puede estar vacío")
    if not fields["version"] or not fields["provider"]["id"]:
        raise _bad_provider("version y provider.id son obligatorios")
    schemas: dict[str, Json] = {key: _inlined(fields[key], files) for key in _SCHEMA_KEYS}
    input_schema, decision_schema = map(UserSchema, schemas.values())
    provider = _provider(fields["provider"], flows)
    entry = _listing_entry(name, fields, schemas, provider)
    deadline_ms = fields["defaults"]["deadline_ms"]
    return Capability(name, fields["version"], deadline_ms, provider, input_schema, decision_schema, entry)


def _listing_entry(name: str, fields: Manifest, schemas: dict[str, Json], provider: Provider) -> dict[str, Json]:
    requires = {key: value for key, value in fields.get("requires", {}).items() if value != []}
    contract = schemas | {
        "description": fields.get("description", ""),
        "namespace": fields["namespace"],
        "publisher": fields.get("publisher"),
        "requires": {"platform": "any"} | requires,
        "version": fields["version"],
    }
    digest = hashlib.sha256(to_json(contract | fields["defaults"] | {"name": name})).hexdigest()
    return contract | {
        "defaults": fields["defaults"],
        "digest": f"sha256:{digest}",
        "id": f"{fields['namespace']}/{name}",
        "provider": {"id": provider.id, "type": provider.kind},
    }


def _file_named(schema: Json) -> str | None:
    if isinstance(schema, dict) and len(schema) == 1 and isinstance(path := schema.get("$file"), str):
        return path
    return None


def _stays_inside(path: str) -> bool:
    parts = path.split("/")
    return not path.startswith("/") and parts[0] != "." and ".." not in parts


def _inlined(schema: Json, files: Mapping[str, str | Invalid]) -> Json:
    if (path := _file_named(schema)) is None:
        return schema
    try:
        if not _stays_inside(path):
            raise Invalid("debe ser relativa y sin '..'")
        content = files.get(path, Invalid("No such file or directory (os error 2)"))
        if isinstance(content, Invalid):
            raise Invalid(content)
        return parse_json(content.encode())
    except (Invalid, NotJson) as cause:
        raise Invalid(f"$file inválido: {path}: {cause}") from None


def _provider(fields: ProviderFields, flows: Collection[str]) -> Provider:
    abstain_when, error_when = _condition(fields.get("abstain_when")), _condition(fields.get("error_when"))
    command = fields.get("exec", {}).get("command", [])
    for argument in command:
        _check_variables(argument)
    kinds = [kind for kind in _KINDS if kind in fields]
    if len(kinds) != 1:
        raise _bad_provider("declara exactamente uno de flow, exec o http")
    kind, flow, url = kinds[0], fields.get("flow"), fields.get("http", {}).get("url")
    if kind == "flow" and flow not in flows:
        raise unknown_flow(fields["flow"])
    if kind == "exec" and not command:
        raise _bad_provider("exec.command está vacío")
    if kind == "exec" and command[0].lower().endswith((".cmd", ".bat")):
        raise _bad_provider('un .cmd/.bat pasaría por cmd.exe; usa ["node", "<ruta>/dist/cli.js", "decide"]')
    if url is not None and not url.startswith(("http://", "https://")):
        raise _bad_provider("http.url debe ser http(s)")
    version = DAEMON_VERSION if kind == "flow" else fields.get("version", "unconfigured")
    return Provider(fields["id"], version, kind, flow, url, abstain_when, error_when)


def _condition(source: str | None) -> Expression | None:
    return None if source is None else parse_expression(source, "expresión CEL inválida: ")


def _check_variables(argument: str) -> None:
    """Checks how an argument spells its variables. The command is never started, so none needs a value."""
    for name, closer in _VARIABLE.findall(argument):
        if not closer:
            raise _bad_provider(f"exec.command: «{argument}» deja un ${{ sin cerrar")
        if not _VARIABLE_NAME.fullmatch(name):
            raise _bad_provider(f"exec.command: «${{{name}}}» no es un nombre de variable válido")


def unknown_flow(name: str) -> Invalid:
    return _bad_provider(f"flujo desconocido: {name}")


def _bad_provider(reason: str) -> Invalid:
    return Invalid(f"proveedor inválido: {reason}")
