"""What would break a client between two versions of a contract, and what would not."""

import pytest

from mockserver.bundled import CONTRACTS
from mockserver.openapi.comparison import Comparison
from mockserver.openapi.reading.operations import read_declarations
from tests.openapi.support import COUNT, NULL, TEXT, array, contract, fields, holding, ref, written

CAT, DOG = fields("kind", kind={"const": "cat"}, lives=COUNT), fields("kind", kind={"const": "dog"}, bark=TEXT)
MAP = {"type": "object", "additionalProperties": TEXT}
NUMBER = {"type": "number"}
IF_OLD = {"if": {"properties": {"lives": {"const": 1}}}, "then": {"required": ["age"]}}
BY_ID, BY_CODE = fields("key", key=COUNT), fields("key", key=TEXT)
BY_NAME = fields("key", "name", key={"type": "boolean"}, name=TEXT)


def one_of(*branches):
    return {"oneOf": list(branches)}


def choices(*values):
    return TEXT | {"enum": list(values)}


def nested(depth, schema):
    return nested(depth - 1, fields(inner=schema)) if depth else schema


def compare(*paths):
    return Comparison(*(read_declarations(path, whole=True) for path in paths)).changes


def changes(folder, old, new):
    return compare(written(folder, old, "old.json"), written(folder, new, "new.json"))


def breaking(folder, old, new):
    """A change that could not be judged ends in a question mark."""
    found = [each for each in changes(folder, old, new) if each.breaks is not False]
    return [f"{each}{'' if each.breaks else '?'}" for each in found]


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
        (TEXT, TEXT | {"not": {"const": "a"}}, "x: has a new condition (not)?", None),
        (choices("a", "b"), choices("a", "b") | {"not": {"const": "a"}}, "x: has a new condition (not)?", None),
        (CAT | IF_OLD, CAT, None, "x: no longer has a condition (if and then)?"),
        (CAT | {"not": nested(9, TEXT)}, CAT | {"not": nested(9, COUNT)}, *["x: has a changed condition (not)?"] * 2),
        (array(TEXT, contains={"const": "a"}), array(TEXT), None, "x: no longer has a condition (contains)?"),
        (TEXT, TEXT | {"contentSchema": CAT}, "x: has a new condition (contentSchema)?", None),
        (
            TEXT | {"format": "byte"},
            TEXT | {"format": "byte", "contentEncoding": "base16"},
            *['x: contentEncoding is now "base16"; it was "base64"?'] * 2,
        ),
        ({"$dynamicRef": "#a"}, {"$dynamicRef": "#b"}, *['x: $dynamicRef is now "#b"; it was "#a"?'] * 2),
        (COUNT, COUNT | {"format": "uint8"}, "x: its format is now uint8; it was unset?", None),
        (TEXT | {"maximum": 9}, TEXT | {"maximum": 5}, "x: maximum is now 5; it was 9?", None),
        (TEXT | {"pattern": "^a"}, TEXT | {"pattern": "^b"}, 'x: must now match the pattern "^b"?', None),
        (TEXT | {"pattern": "^a"}, TEXT | {"pattern": "^.*$"}, None, None),
        (TEXT | {"pattern": "^a"}, TEXT | {"pattern": "[a-z]*"}, None, None),
        (TEXT, TEXT | {"pattern": "^[a-z]*$"}, 'x: must now match the pattern "^[a-z]*$"', None),
        (TEXT | {"x-extensible-enum": ["a"]}, TEXT | {"x-extensible-enum": ["b"]}, 'x: no longer takes "a"', None),
        (CAT, CAT | {"dependentRequired": {"lives": ["age"]}}, 'x.lives: now requires "age" beside it', None),
        (CAT | {"dependentRequired": {"lives": ["age"]}}, CAT, None, 'x.lives: may now come without "age" beside it'),
        (fields(), fields() | {"patternProperties": {"^a": COUNT}}, "x.*: its type is now integer; it was any", None),
        (
            fields(a=TEXT) | {"additionalProperties": False},
            fields(a=TEXT) | {"additionalProperties": False, "patternProperties": {"^a": {"maxLength": 3}}},
            "x.a: maxLength is now 3; it was unset",
            None,
        ),
        (
            {"anyOf": [TEXT, {"anyOf": [COUNT, NUMBER, NULL]}]},
            {"anyOf": [TEXT, NUMBER]},
            "x: is no longer nullable",
            None,
        ),
        (one_of(BY_ID, BY_NAME, BY_CODE), one_of(BY_CODE, BY_ID), "x: may no longer be an object with key, name", None),
        (one_of(BY_CODE, BY_ID), one_of(BY_ID, BY_NAME, BY_CODE), None, "x: may now be an object with key, name"),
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
        (TEXT, TEXT | {"minLength": 0, "example": "a", "title": "A", "x-order": 1}),
        (TEXT | {"format": "binary"}, TEXT | {"contentMediaType": "application/octet-stream"}),
        (CAT | IF_OLD, {"allOf": [IF_OLD | {"description": "An old cat."}, ref("Cat")]}),
    ],
)
def test_the_same_schema_written_in_another_way(tmp_path, old, new):
    versions = echoing(old, Cat=CAT), echoing(new, Cat=CAT)
    assert changes(tmp_path, *versions) == changes(tmp_path, *reversed(versions)) == []


def test_a_change_inside_a_recursive_schema_is_named_once(tmp_path):
    old, new = (echoing(ref("T"), T=fields(*names, a=TEXT, t=array(ref("T")))) for names in (["a"], []))
    assert breaking(tmp_path, old, new) == ["reply 200: T.a: became optional"]


@pytest.mark.parametrize(
    ("old", "new", "verdicts"),
    [
        (fields("a", "b", a=TEXT, b=TEXT), one_of(fields("a", a=TEXT, b=TEXT), fields("b", a=TEXT, b=TEXT)), [True]),
        (fields("a", a=TEXT, b=TEXT), one_of(fields("a", a=TEXT, b=TEXT), fields("b", b=TEXT)), [True]),
        (fields("a", a=TEXT), one_of(fields("a", a=TEXT), fields("b", b=TEXT)), []),
        (BY_ID, one_of(BY_ID, BY_CODE), []),
        ({"anyOf": [COUNT, NUMBER]}, one_of(COUNT, NUMBER), [True, True]),
        (COUNT | {"maximum": 4}, one_of(COUNT | {"maximum": 4}, COUNT | {"minimum": 4}), [True]),
        (COUNT | {"maximum": 4}, one_of(COUNT | {"maximum": 4}, COUNT | {"minimum": 5}), []),
        (choices("a", "b"), one_of(choices("a", "b"), choices("b", "c")), [True]),
        (TEXT | {"format": "uuid"}, one_of(TEXT | {"format": "uuid"}, TEXT | {"format": "email"}), []),
        (TEXT | {"pattern": "^a"}, one_of(TEXT | {"pattern": "^a"}, TEXT | {"pattern": "b$"}), [None]),
        (one_of(fields(a=TEXT), fields(b=TEXT)), one_of(fields(a=TEXT), fields(b=TEXT), fields(c=TEXT)), []),
        (TEXT, one_of(TEXT, {"properties": {"a": TEXT}}), [True]),
        (one_of(TEXT | {"not": {"const": "a"}}, choices("a")), one_of(TEXT, choices("a")), [None]),
        (one_of(fields(a=TEXT | {"maxLength": 9}), MAP), one_of(fields(a=TEXT), MAP), [None]),
        (one_of(BY_CODE, fields(key=COUNT)), one_of(BY_CODE, fields(key={})), [True]),
        (one_of(BY_ID, fields(key=COUNT | {"minimum": 9})), one_of(BY_ID, fields(key=COUNT | {"minimum": 5})), [None]),
    ],
)
def test_a_request_that_may_now_fit_two_branches(tmp_path, old, new, verdicts):
    found = changes(tmp_path, *(contract({"requestBody": holding(each)}) for each in (old, new)))
    assert [each.breaks for each in found if each.breaks is not False] == verdicts


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [
        (ref("Cat"), {"allOf": [ref("Cat"), {"additionalProperties": False}]}, 'a validator now refuses "kind"'),
        (TEXT, {"allOf": [COUNT, TEXT]}, "contradict each other"),
        (choices("a"), {"allOf": [choices("b"), choices("a")]}, "contradict each other"),
        ({"anyOf": [TEXT, {"items": TEXT}]}, {"anyOf": [TEXT, array(TEXT)]}, "now takes only an array"),
        ({"anyOf": [ref("Cat"), ref("Lynx")]}, {"anyOf": [ref("Cat")]}, "may no longer be Lynx"),
    ],
)
def test_what_only_the_letter_of_a_schema_refuses(tmp_path, old, new, text):
    versions = (contract({"requestBody": holding(each)}, {"Cat": CAT, "Lynx": CAT}) for each in (old, new))
    assert any(text in each for each in breaking(tmp_path, *versions))


def test_an_heir_of_a_closed_schema_may_gain_a_field(tmp_path):
    old, new = ({"allOf": [CAT | {"additionalProperties": False}, each]} for each in (fields(), fields(age=COUNT)))
    assert breaking(tmp_path, echoing(old), echoing(new)) == []


@pytest.mark.parametrize("key", ["GET", "additionalOperations"])
def test_an_operation_under_a_key_that_is_not_read_is_not_passed_over(tmp_path, key):
    old, new = contract({}), contract({})
    old["paths"]["/pets"][key] = {"COPY": {}}
    [found] = breaking(tmp_path, old, new)
    assert found.startswith("could not be read") and key in found


def test_a_path_parameter_that_the_path_lacks_is_still_compared(tmp_path):
    old, new = (contract({"parameters": [{"name": "id", "in": "path", "schema": each}]}) for each in (TEXT, COUNT))
    assert breaking(tmp_path, old, new) == ["path: id: its type is now integer; it was string"]
    assert breaking(tmp_path, old, contract({})) == []


def shop(base, status):
    """Two schemas inherit from one base, and name one list of choices in their own words."""
    heirs = {
        name: {"allOf": [ref("Base"), fields(status=ref("Status") | {"description": name})]} for name in ("Toy", "Food")
    }
    paths = {
        "/toys": {"post": {"requestBody": holding(ref("Toy")), "responses": {"201": holding(ref("Toy"))}}},
        "/food": {"get": {"responses": {"200": holding(array(ref("Food")))}}},
        "/health": {"get": {"responses": {"200": holding(TEXT)}}},
    }
    return contract({}, heirs | {"Base": base, "Status": status}) | {"paths": paths}


@pytest.mark.parametrize(
    ("base", "status", "expected"),
    [
        (fields(id=COUNT), choices("new"), "request and reply: Base.note: was removed"),
        (
            fields(id=TEXT, note=TEXT),
            choices("new"),
            "request and reply: Base.id: its type is now string; it was integer",
        ),
        (fields(id=COUNT, note=TEXT), choices("new", "sold"), 'reply: Status: has the new choice "sold"'),
    ],
)
def test_a_change_to_a_shared_schema_is_one_change(tmp_path, base, status, expected):
    found = changes(tmp_path, shop(fields(id=COUNT, note=TEXT), choices("new")), shop(base, status))
    assert [(each.operations, str(each)) for each in found if each.breaks] == [(("POST /toys", "GET /food"), expected)]


@pytest.mark.parametrize("prefix", ["Old", "New"])
def test_schemas_that_all_lead_to_each_other(tmp_path, prefix):
    def web(prefix, **first):
        names = [f"{prefix}{number}" for number in range(40)]
        schemas = {}
        for number, name in enumerate(names):
            neighbours = [ref(names[(number * step + 1) % 40]) for step in (1, 3, 7)]
            own = dict.fromkeys("abcde", TEXT) | ({} if number else first)
            schemas[name] = fields(next=neighbours[0], any=one_of(*neighbours), **own)
        paths = {f"/{number}": {"get": {"responses": {"200": holding(ref(names[number]))}}} for number in range(40)}
        return contract({}, schemas) | {"paths": paths}

    (change,) = changes(tmp_path, web("Old", name=TEXT), web(prefix))
    assert (str(change), len(change.operations)) == ("reply 200: Old0.name: was removed", 40)


def getting(path="/pets/{id}", parameters=(), responses=None, **rest):
    spec = {"operationId": "get", "parameters": list(parameters), "responses": responses or {"200": holding(CAT)}}
    document = contract(spec | rest, path=path, method="get")
    schemes = {"key": {"type": "http", "scheme": "bearer"}, "header": {"type": "apiKey", "in": "header", "name": "K"}}
    return document | {"components": {"securitySchemes": schemes}}


def form(media, schema=TEXT | {"format": "binary"}):
    content = {"schema": fields(file=schema), "encoding": {"file": {"contentType": media} if media else {}}}
    return {"requestBody": {"content": {"multipart/form-data": content}}}


def calling_back(schema):
    return {"callbacks": {"done": {"{$request.query.url}": {"post": {"requestBody": holding(schema)}}}}}


def query(schema=COUNT, **rest):
    return {"name": "q", "in": "query", "schema": schema, **rest}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({}, {"path": "/animals/{id}"}, ["moved to GET /animals/{id}"]),
        ({}, {"path": "/animals/{id}", "operationId": "other"}, ["was removed"]),
        ({}, {"servers": [{"url": "/v2"}]}, ["moved to GET /v2/pets/{id}"]),
        ({"servers": [{"url": "/a"}, {"url": "/b"}]}, {"servers": [{"url": "/b"}, {"url": "/a"}]}, []),
        (
            {"servers": [{"url": "/a"}, {"url": "/b"}]},
            {"servers": [{"url": "/a"}]},
            ["servers: none has the base path /b any more?"],
        ),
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
        ({"parameters": [query()]}, {"parameters": [query(array(TEXT))]}, []),
        (
            {"parameters": [query(TEXT)]},
            {"parameters": [query(array(COUNT))]},
            ["query: q: its type is now integer; it was string"],
        ),
        (
            {"parameters": [query(allowEmptyValue=True)]},
            {"parameters": [query()]},
            ["query: q: may no longer be empty"],
        ),
        (form("image/png"), form("image/*"), []),
        (form("image/png"), form(None), []),
        (
            form("text/xml", CAT),
            form(None, CAT),
            ["request: file: no longer takes text/xml; it takes application/json"],
        ),
        (
            {"requestBody": holding(CAT)},
            {"requestBody": holding(CAT, "application/json; v=2")},
            ["request: takes application/json only as application/json; v=2?"],
        ),
        (
            {"responses": {"200": holding(CAT, "application/json; v=1")}},
            {},
            ["reply 200: is no longer said to be application/json; v=1?"],
        ),
        (
            form("image/png, image/gif"),
            form("image/png"),
            ["request: file: no longer takes image/gif; it takes image/png"],
        ),
        (
            form(None, fields(a=COUNT)),
            form("application/json", fields(a=TEXT)),
            ["request: file.a: its type is now string; it was integer"],
        ),
        (
            {"responses": {"200": holding(CAT, "application/json; v=1")}},
            {"responses": {"200": holding(CAT, "application/json; v=2")}},
            ["reply 200: is no longer application/json; v=1; it is application/json; v=2"],
        ),
        (
            {"responses": {"200": holding(CAT, "application/json; v=1")}},
            {
                "responses": {
                    "200": {
                        "content": {"application/json;v=2": {"schema": DOG}, "application/json;v=1": {"schema": CAT}}
                    }
                }
            },
            [],
        ),
        ({}, {"responses": {"200": holding(CAT, "application/json; charset=UTF-8")}}, []),
        (calling_back(CAT), calling_back(CAT | {"required": []}), ["request: kind: became optional"]),
        (calling_back(CAT | {"required": []}), calling_back(CAT), []),
        (calling_back(CAT), {}, ["was removed"]),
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


def test_a_webhook_is_compared_as_a_reply(tmp_path):
    old, new = (
        getting() | {"webhooks": {"born": {"post": {"requestBody": holding(each)}}}} for each in (COUNT, NUMBER)
    )
    (change,) = changes(tmp_path, old, new)
    assert (change.operations, change.breaks) == (("POST born (webhook)",), True)


def test_swagger_and_its_translation_do_not_differ(tmp_path):
    old = {"parameters": [{"name": "b", "in": "body", "schema": CAT}, {"name": "q", "in": "query", **array(TEXT)}]}
    new = {"requestBody": holding(CAT), "parameters": [query(array(TEXT), explode=False)]}
    old = contract(old | {"responses": {"200": {"schema": DOG}}}, swagger="2.0", basePath="/v1")
    assert changes(tmp_path, old, contract(new | {"responses": {"200": holding(DOG)}}, path="/v1/pets")) == []


@pytest.mark.parametrize("name", ["evoai.yaml", "jevalan.yaml"])
def test_our_own_contract_does_not_differ_from_itself(name):
    assert compare(CONTRACTS / name, CONTRACTS / name) == []


def test_each_of_many_unnamed_branches_finds_its_counterpart(tmp_path):
    def version(numbers, **more):
        branches = [fields(f"key{number}", **{f"key{number}": TEXT}, **more) for number in numbers]
        return contract({"requestBody": holding(one_of(*branches))})

    assert breaking(tmp_path, version(range(50)), version(reversed(range(50)), note=TEXT)) == []
