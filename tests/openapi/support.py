"""Small contracts made for a test."""

import json

TEXT, COUNT, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}


def fields(*required, **properties):
    return {"type": "object", "required": list(required), "properties": properties}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def array(items, **rest):
    return {"type": "array", "items": items, **rest}


def holding(schema, media="application/json"):
    return {"content": {media: {"schema": schema}}}


def contract(operation, schemas=None, path="/pets", method="post", **top):
    version = {} if "swagger" in top else {"openapi": "3.1.0"}
    return version | {"paths": {path: {method: operation}}, "components": {"schemas": schemas or {}}, **top}


def written(folder, document, name="c.json"):
    (folder / name).write_text(json.dumps(document))
    return folder / name
