"""What would break a client between two versions of a contract, and what would not."""

import pytest

from mockserver.bundled import CONTRACTS
from mockserver.openapi.comparison import compare
from tests.openapi.support import COUNT, NULL, TEXT, array, contract, fields, holding, ref, written

CAT, DOG = fields("kind", kind={"const": "cat"}, lives=COUNT), fields("kind", kind={"const": "dog"}, bark=TEXT)
NUMBER = {"type": "number"}


def one_of(*branches):
    return {"oneOf": list(branches)}


def choices(*values):
    return TEXT | {"enum": list(values)}


def changes(folder, old, new):
    return compare(written(folder, old, "old.json"), written(folder, new, "new.json"))


def breaking(folder, old, new):
    return [str(each) for each in changes(folder, old, new) if each.breaks]


def echoing(schema, **schemas):
    body = holding(fields("x", x=schema))
    return contract({"requestBody": body, "responses": {"200": body}}, schemas)


@pytest.mark.parametrize(
    ("old", "new", "in_a_request", "in_a_reply"),
    [
        (fields(a=TEXT), fields(b=TEXT), *['x.a: was removed; perhaps renamed to "b"'] * 2),
        (array(fields(a=TEXT, b=TEXT)), array(fields(b=TEXT)), *["x[].a: was removed"] * 2),
        (fields(a=TEXT), fields(a=TEXT, b=TEXT), None, None),
        (fields(a=TEXT), fields("b", a=TEXT, b=TEXT), "x.b: is new, and required", None),
        (fields(a=TEXT), fields("b", a=TEXT, b=TEXT | {"readOnly": True}), None, None),
        (fields(a=TEXT), fields(a=TEXT | {"readOnly": True}), "x.a: became readOnly", None),
        (fields(a=TEXT), fields("a", a=TEXT), "x.a: became required", None),
        (fields("a", a=TEXT), fields(a=TEXT), None, "x.a: became optional"),
        (TEXT, {"anyOf": [TEXT, NULL]}, None, "x: became nullable"),
        (TEXT | {"nullable": True}, TEXT, "x: is no longer nullable", None),
        (choices("a"), choices("a", "b"), None, 'x: has the new choice "b"'),
        (choices("a", "b"), choices("a"), 'x: no longer takes "b"', None),
        (TEXT, choices("a"), 'x: is now one of "a"', None),
        (choices("a"), TEXT, None, 'x: is no longer limited to "a"'),
        (TEXT, COUNT, *["x: its type is now integer; it was string"] * 2),
        (COUNT, NUMBER, None, "x: its type is now number; it was integer"),
        (TEXT, {}, None, "x: its type is now any; it was string"),
        (TEXT, {"type": ["string", "integer"]}, None, "x: may now be an integer"),
        (TEXT | {"maxLength": 9}, TEXT | {"maxLength": 5}, "x: maxLength is now 5; it was 9", None),
        (TEXT | {"maxLength": 5}, TEXT | {"maxLength": 9}, None, None),
        (NUMBER | {"minimum": 0}, NUMBER | {"exclusiveMinimum": 0}, "x: minimum is now 0 (exclusive); it was 0", None),
        (COUNT, COUNT | {"maximum": 9}, "x: maximum is now 9; it was unset", None),
        (array(TEXT, minItems=1), array(TEXT), None, "x: minItems is now 0; it was 1"),
        (array(TEXT), array(TEXT, uniqueItems=True), "x: its items must now be unique", None),
        (TEXT, TEXT | {"pattern": "^a"}, 'x: must now match the pattern "^a"', None),
        (COUNT | {"multipleOf": 2}, COUNT | {"multipleOf": 4}, "x: must now be a multiple of 4", None),
        (TEXT, TEXT | {"format": "uuid"}, "x: its format is now uuid; it was unset", None),
        (COUNT | {"format": "int32"}, COUNT | {"format": "int64"}, None, "x: its format is now int64; it was int32"),
        (
            fields(a=COUNT | {"default": 1}),
            fields(a=COUNT | {"default": 2}),
            "x.a: its default is now 2; it was 1",
            None,
        ),
        (TEXT, TEXT | {"not": {"const": "a"}}, "x: has a new or changed condition (not)", None),
        (one_of(fields(a=TEXT, b=TEXT), fields(a=TEXT)), one_of(*[fields(a=TEXT)] * 2), *["x.b: was removed"] * 2),
        (CAT, one_of(CAT, DOG), None, 'x: may now be an object whose kind is "dog"'),
        (one_of(CAT, DOG), CAT, 'x: may no longer be an object whose kind is "dog"', None),
        (one_of(CAT, DOG), one_of(DOG | {"required": ["kind", "bark"]}, CAT), "x.bark: became required", None),
        (
            {"type": "object", "additionalProperties": COUNT},
            {"type": "object", "additionalProperties": NUMBER},
            None,
            "x.*: its type is now number; it was integer",
        ),
    ],
)
def test_a_changed_schema(tmp_path, old, new, in_a_request, in_a_reply):
    expected = {"request": in_a_request, "reply 200": in_a_reply}
    assert breaking(tmp_path, echoing(old), echoing(new)) == [
        f"{part}: {text}" for part, text in expected.items() if text
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (CAT, ref("Cat") | {"description": "A cat."}),
        (fields("a", a=TEXT, b=TEXT), {"allOf": [fields(b=TEXT), fields("a", a=TEXT)]}),
        (fields(a=TEXT), {"properties": {"a": TEXT}}),
        (one_of(CAT, DOG), {"anyOf": [DOG, ref("Cat")]}),
        (
            one_of(fields(a=fields(b=TEXT)), fields(a=fields(c=TEXT))),
            one_of(fields(a=fields(c=TEXT)), fields(a=fields(b=TEXT))),
        ),
        (TEXT | {"nullable": True}, {"type": ["null", "string"]}),
        (CAT | {"nullable": True}, one_of(ref("Cat"), NULL)),
        (choices("a", "b"), one_of({"const": "b"}, {"const": "a"})),
        ({"type": ["string", "integer"]}, one_of(COUNT, TEXT)),
        (COUNT | {"minimum": 1}, COUNT | {"exclusiveMinimum": 0}),
        (TEXT, TEXT | {"minLength": 0, "example": "a"}),
    ],
)
def test_the_same_schema_written_in_another_way(tmp_path, old, new):
    versions = echoing(old, Cat=CAT), echoing(new, Cat=CAT)
    assert changes(tmp_path, *versions) == changes(tmp_path, *reversed(versions)) == []


def test_a_change_inside_a_recursive_schema_is_named_once(tmp_path):
    old, new = (echoing(ref("T"), T=fields(*names, a=TEXT, t=array(ref("T")))) for names in (["a"], []))
    assert breaking(tmp_path, old, new) == ["reply 200: x.a: became optional"]


def getting(path="/pets/{id}", parameters=(), responses=None, **rest):
    spec = {"operationId": "get", "parameters": list(parameters), "responses": responses or {"200": holding(CAT)}}
    document = contract(spec | rest, path=path, method="get")
    schemes = {"key": {"type": "http", "scheme": "bearer"}, "header": {"type": "apiKey", "in": "header", "name": "K"}}
    return document | {"components": {"securitySchemes": schemes}}


def query(schema=COUNT, **rest):
    return {"name": "q", "in": "query", "schema": schema, **rest}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({}, {"path": "/animals/{id}"}, ["moved to GET /animals/{id}"]),
        ({}, {"path": "/animals/{id}", "operationId": "other"}, ["was removed"]),
        ({}, {"servers": [{"url": "/v2"}]}, ["moved to GET /v2/pets/{id}"]),
        ({}, {"path": "/pets/{name}", "operationId": "other", "deprecated": True}, []),
        ({}, {"parameters": [query()]}, []),
        ({}, {"parameters": [query(required=True)]}, ["query: q: is new, and required"]),
        ({"parameters": [query()]}, {}, ["query: q: was removed"]),
        ({"parameters": [query()]}, {"parameters": [query(TEXT)]}, []),
        ({"parameters": [query() | {"in": "header"}]}, {"parameters": [query(name="Q") | {"in": "header"}]}, []),
        (
            {"parameters": [query(array(TEXT))]},
            {"parameters": [query(array(TEXT), explode=False)]},
            ["query: q: its style is now form with explode false; it was form with explode true"],
        ),
        ({}, {"requestBody": holding(CAT)}, []),
        ({}, {"requestBody": holding(CAT) | {"required": True}}, ["request: a body is now required"]),
        (
            {"requestBody": holding(CAT)},
            {"requestBody": holding(CAT, "application/xml")},
            ["request: no longer takes application/json; it takes application/xml"],
        ),
        ({}, {"responses": {"201": holding(CAT)}}, ["answers 201; it answered 200"]),
        ({}, {"responses": {"2XX": holding(CAT), "404": {}}}, []),
        ({}, {"responses": {"200": {}}}, ["reply 200: is no longer application/json; it is empty"]),
        ({"responses": {"200": holding(CAT, "*/*")}}, {}, []),
        (
            {"responses": {"200": {}, "4XX": holding(fields(code=TEXT))}},
            {"responses": {"200": {}, "404": holding(fields(other=COUNT))}},
            ["reply 404: code: was removed"],
        ),
        (
            {"responses": {"200": {"headers": {"X-Total": {"schema": COUNT}}}}},
            {"responses": {"200": {}}},
            ["reply 200 header: x-total: was removed"],
        ),
        ({}, {"security": [{"key": []}]}, ["security: needs other credentials: key"]),
        ({"security": [{"key": []}]}, {"security": [{"key": ["w"]}]}, ["security: needs other credentials: key (w)"]),
        ({"security": [{"key": []}]}, {"security": [{"header": []}, {"key": []}]}, []),
    ],
)
def test_a_changed_operation(tmp_path, old, new, expected):
    assert breaking(tmp_path, getting(**old), getting(**new)) == expected


def test_a_body_with_many_breaking_changes_is_not_followed_to_its_end(tmp_path):
    def chain(**changed):
        schema = fields()
        for _ in range(30):
            schema = fields(next=schema, **changed)
        return contract({"responses": {"200": holding(schema)}})

    *listed, last = breaking(tmp_path, chain(name=TEXT), chain())
    assert (len(listed), "not listed any further" in last) == (10, True)


def test_swagger_and_its_translation_do_not_differ(tmp_path):
    old = {"parameters": [{"name": "b", "in": "body", "schema": CAT}, {"name": "q", "in": "query", **array(TEXT)}]}
    new = {"requestBody": holding(CAT), "parameters": [query(array(TEXT), explode=False)]}
    old = contract(old | {"responses": {"200": {"schema": DOG}}}, swagger="2.0", basePath="/v1")
    assert changes(tmp_path, old, contract(new | {"responses": {"200": holding(DOG)}}, path="/v1/pets")) == []


@pytest.mark.parametrize("name", ["evoai.yaml", "jevalan.yaml"])
def test_our_own_contract_does_not_differ_from_itself(name):
    assert compare(CONTRACTS / name, CONTRACTS / name) == []
