"""The control API's contract: `control.yaml`, with what each service adds to it."""

from collections.abc import Iterable
from copy import deepcopy

from mockserver.bundled import CONTRACTS
from mockserver.definition import Definition
from mockserver.documents.yamltree import load_bundled
from mockserver.openapi.contract import Contract
from mockserver.openapi.references import inline


def control_contract(definitions: Iterable[Definition]) -> Contract:
    files = {"control.yaml": CONTRACTS / "control.yaml"}
    document = dict(load_bundled(files["control.yaml"]))
    paths = document["paths"] = dict(document["paths"])
    document["components"] = deepcopy(document["components"])
    schemas = document["components"]["schemas"]
    for definition in definitions:
        name = definition.name
        control, fixtures = f"control-{name}.yaml", f"{name}-fixtures.yaml"
        files |= {file: definition.contracts / file for file in (control, fixtures)}
        for path in load_bundled(files[control])["paths"]:
            paths[path] = {"$ref": f"{control}#/paths/{path.replace('/', '~1')}"}
        schemas["Service"].setdefault("enum", []).append(name)
        schemas["ContractName"]["enum"].append(name)
        schemas["Sandbox"]["properties"][name] = {"$ref": f"{control}#/components/schemas/Access"}
        schemas["Fixtures"]["properties"][name] = schemas["Snapshot"]["properties"][name] = {"$ref": fixtures}
        schemas["Sandbox"]["required"].append(name)
        schemas["Snapshot"]["required"].append(name)
    whole = inline(document, lambda file: document if file == "control.yaml" else load_bundled(files[file]))
    shared = [whole["components"]["parameters"][name] for name in ("text", "masked")]
    for item in whole["paths"].values():
        if "x-stored-data" in item.get("get", ()):
            item["get"]["parameters"] = [*item["get"].get("parameters", ()), *shared]
    return Contract(whole)


def service_with_path(path: str, definitions: Iterable[Definition]) -> Definition | None:
    """The service that adds this path to the control API, if any does."""
    for definition in definitions:
        if path in load_bundled(definition.contracts / f"control-{definition.name}.yaml")["paths"]:
            return definition
    return None
