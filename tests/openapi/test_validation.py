"""Bodies are validated by the file's own composition, with unknown fields refused."""

import pytest

from mockserver.openapi.reader import describe
from tests.openapi.support import COUNT, NULL, TEXT, array, contract, fields, holding, ref, written

KIND = {"propertyName": "kind"}
SCHEMAS = {
    "A": fields("a", a=TEXT, a2=TEXT),
    "B": fields("b", b=COUNT, b2=COUNT),
    "Short": {"type": "string", "maxLength": 3},
    "Pet": fields("kind", kind=TEXT) | {"discriminator": KIND},
    "Cat": {"allOf": [ref("Pet"), fields("lives", lives=COUNT)]},
    "Kitten": {"allOf": [ref("Cat"), fields(weeks=COUNT)]},
    "Dog": {"allOf": [ref("Pet"), fields(bark=TEXT)]},
    "Shape": fields("kind", kind=TEXT) | {"oneOf": [ref("Dot"), ref("Line")], "discriminator": KIND},
    "Dot": {"allOf": [ref("Shape"), fields(x=COUNT)]},
    "Line": {"allOf": [ref("Shape"), fields(length=COUNT)]},
    "On": fields(kind={"const": "on"}, level=COUNT),
    "Off": fields(kind={"const": "off"}),
    "Tree": fields(leaf=COUNT, left=ref("Tree"), right={"anyOf": [ref("Tree"), NULL]}),
    "Closed": fields(a=TEXT) | {"additionalProperties": False},
}


def deep(leaf):
    for _ in range(25):
        leaf = {"left": {"right": leaf}}
    return leaf


def needs(name, other):
    return {"if": {"required": [name]}, "then": {"required": [other]}}


# Each is a schema, values that pass, and values that do not.
CASES = {
    "a base and alternatives": (
        {"allOf": [fields("id", id=COUNT), {"oneOf": [ref("A"), ref("B")]}]},
        [{"id": 1, "a": ""}, {"id": 1, "b": 1, "b2": 1}],
        [{"id": 1}, {"a": ""}, {"id": 1, "a": "", "b": 1}, {"id": 1, "a": "", "b2": 1}, {"id": 1, "a": "", "c": 1}],
    ),
    "both branches of anyOf": ({"anyOf": [ref("A"), ref("B")]}, [{"a": "", "b": 1}], [{}, {"a": "", "b": ""}]),
    "branches that only their fields tell apart": (
        {"oneOf": [fields(a=TEXT), fields(b=TEXT)]},
        [{"a": ""}, {"b": ""}],
        [{}, {"a": "", "b": ""}, {"a": 1}],
    ),
    "a branch with any fields": (fields(x={"anyOf": [ref("A"), {"type": "object"}]}), [{"x": {"z": 1}}], [{"x": 1}]),
    "subtypes of a base": (
        ref("Pet"),
        [{"kind": "Cat", "lives": 9}, {"kind": "Kitten", "lives": 9, "weeks": 1}, {"kind": "Dog"}, {"kind": "Pet"}],
        [{"kind": "Cat"}, {"kind": "Dog", "lives": 9}, {"kind": "Cow"}, {"kind": "Cat", "lives": 9, "weeks": 1}],
    ),
    "a base behind a wrapper": (fields(p={"allOf": [ref("Pet")]}), [{"p": {"kind": "Dog", "bark": ""}}], [{"p": {}}]),
    "a mapping": (
        {"oneOf": [ref("Cat"), ref("Dog")], "discriminator": KIND | {"mapping": {"c": ref("Cat")["$ref"], "d": "Dog"}}},
        [{"kind": "c", "lives": 1}, {"kind": "d"}],
        [{"kind": "d", "lives": 1}, {"kind": "c"}, {"kind": "x"}, {"lives": 1}],
    ),
    "the discriminator of the branches' base": (
        {"oneOf": [ref("Cat"), ref("Dog")]},
        [{"kind": "Cat", "lives": 1}],
        [{"kind": "Dog", "lives": 1}],
    ),
    "subtypes that include their union": (ref("Shape"), [{"kind": "Dot", "x": 1}], [{"kind": "Line", "x": 1}]),
    "one such subtype": (ref("Dot"), [{"kind": "Dot", "x": 1}], [{"kind": "Dot", "length": 1}]),
    "branches that list their own values": (
        {"oneOf": [ref("On"), ref("Off")], "discriminator": KIND},
        [{"kind": "on", "level": 1}, {"kind": "off"}],
        [{"kind": "On"}, {"kind": "off", "level": 1}, {"level": 1}],
    ),
    "patternProperties": (
        fields(a=TEXT) | {"patternProperties": {"^x-": COUNT}},
        [{"a": "", "x-b": 1}],
        [{"x-b": ""}, {"y": 1}],
    ),
    "typed other fields": (fields(a=TEXT) | {"additionalProperties": COUNT}, [{"b": 1}], [{"b": ""}]),
    "any other fields": (fields(a=TEXT) | {"additionalProperties": True}, [{"a": ""}], [{"b": 1}]),
    "prefixItems": (array(COUNT, prefixItems=[TEXT, ref("A")]), [["", {"a": ""}, 1]], [[1], ["", {"a": "", "z": 1}]]),
    "an older tuple": (array([TEXT, COUNT], additionalItems=False), [["", 1]], [[1, 1], ["", 1, 1]]),
    "two patterns": ({"allOf": [{"pattern": "^a"}, {"pattern": "z$"}]}, ["az"], ["a", "z"]),
    "two oneOf": (
        {"allOf": [{"oneOf": [ref("A"), ref("B")]}, {"oneOf": [fields("c", c=TEXT), fields("d", d=TEXT)]}]},
        [{"a": "", "d": ""}],
        [{"a": ""}, {"d": ""}],
    ),
    "two conditions": (
        fields(a=TEXT, b=TEXT, c=TEXT, d=TEXT) | {"allOf": [needs("a", "b"), needs("c", "d")]},
        [{}, {"a": "", "b": ""}],
        [{"a": ""}, {"c": ""}],
    ),
    "a field that only a condition declares": (
        fields(a=TEXT) | {"if": {"required": ["a"]}, "then": fields(b=TEXT)},
        [{"a": "", "b": ""}],
        [{"b": ""}],
    ),
    "dependencies": (
        fields(a=TEXT, b=TEXT, c=TEXT) | {"dependencies": {"a": ["b"], "c": {"maxProperties": 1}}},
        [{"c": ""}],
        [{"a": ""}, {"b": "", "c": ""}],
    ),
    "one field described twice": (
        {
            "allOf": [
                fields(x=fields(a=TEXT), y=array(fields(a=TEXT))),
                fields(x=fields(b=TEXT), y=array(fields(b=TEXT))),
            ]
        },
        [{"x": {"a": "", "b": ""}, "y": [{"a": "", "b": ""}]}],
        [{"x": {"c": ""}}, {"x": {"b": 1}}, {"y": [{"c": ""}]}],
    ),
    "a closed base and its heir": ({"allOf": [ref("Closed"), fields(b=TEXT)]}, [{"a": "", "b": ""}], [{"c": ""}]),
    "keys beside a reference": (ref("Short") | {"maxLength": 9, "minLength": 2}, ["abc"], ["a", "abcd"]),
    "recursion": (ref("Tree"), [deep({"leaf": 1}), deep(None)], [deep({"leaf": ""}), deep({"other": 1})]),
    "a nullable reference": (fields(x={"allOf": [ref("A")], "nullable": True}), [{"x": None}], [{"x": {}}, None]),
    "a field that only replies have": (
        {"allOf": [fields(id=TEXT | {"readOnly": True}, a=TEXT), {"required": ["id"]}]},
        [{"a": ""}],
        [{"id": ""}],
    ),
    "a reference that is data": (
        fields(**{"$ref": TEXT}) | {"example": {"$ref": "http://127.0.0.1/"}, "default": {"$ref": "#/no"}},
        [{"$ref": ""}],
        [{"$ref": 1}],
    ),
    "integers": ({"type": "integer", "format": "int32"}, [2**31 - 1], [2**31, 1.0]),
    **{
        f"the pattern {pattern}": ({"pattern": pattern}, [good], [bad])
        for pattern, good, bad in [
            (r"^[\w-/]+$", "a-/", "a."),
            (r"^[a-\d]$", "-", "b"),
            (r"^{[^]}$", "{\n}", "{}"),
            (r"^(?<q>.)\k<q>$", "aa", "ab"),
            (r"^(?!x)\w+$", "a", "é"),
            (r"^\<[^\0]\>$", "<a>", "<\0>"),
            (r"^[\u0020-\uD7FF\uD800\uDC00-\uDBFF\uDFFF]$", "😀", "\n"),
            (r"^.{2,262144}$", "ab", "a"),
        ]
    },
}


def operation(folder, schema, **top):
    spec = {"requestBody": holding(schema), "responses": {"200": holding(schema)}}
    [read] = describe(written(folder, contract(spec, SCHEMAS, **top)), strict=True).operations
    return read


@pytest.mark.parametrize(("schema", "good", "bad"), CASES.values(), ids=CASES)
def test_a_body(tmp_path, schema, good, bad):
    body = operation(tmp_path, schema).body
    assert [problem for value in good for problem in body.problems(value)] == []
    assert [value for value in bad if not body.problems(value)] == []


@pytest.mark.parametrize(
    ("schema", "value", "messages"),
    [
        (ref("Pet"), {"kind": "Cat", "lives": "9"}, ['lives: "9" is not of type "integer"']),
        (ref("Pet"), {"kind": "Catt"}, ['kind: unknown value "Catt"; did you mean "Cat"?']),
        (
            ref("Cat"),
            {"kind": "Cat", "live": 1},
            ['missing key "lives"; add it', 'unknown key "live"; did you mean "lives"?'],
        ),
        (fields(x={"anyOf": [ref("A"), TEXT]}), {"x": {"a": 1}}, ['x.a: 1 is not of type "string"']),
    ],
)
def test_a_problem_names_its_field(tmp_path, schema, value, messages):
    assert sorted(map(str, operation(tmp_path, schema).body.problems(value))) == messages


def test_a_fault_deep_in_a_recursive_union_is_named(tmp_path):
    branches = [fields("op", op={"const": each}, of=ref("Filter")) for each in ("and", "or", "not")]
    document = contract({"requestBody": holding(ref("Filter"))}, {"Filter": {"oneOf": [*branches, SCHEMAS["A"]]}})
    value = {"a": 1}
    for _ in range(10):
        value = {"op": "or", "of": value}
    [read] = describe(written(tmp_path, document), strict=True).operations
    assert [each.at for each in read.body.problems(value)] == [("of",) * 10 + ("a",)]


def test_a_deep_fault_is_named_at_once_where_no_field_tells_the_alternatives_apart(tmp_path):
    branches = [fields(of=array(ref("Tree")), **{name: COUNT}) for name in "abc"]
    document = contract({"requestBody": holding(ref("Tree"))}, {"Tree": {"anyOf": branches}})
    value = {"of": 1}
    for _ in range(30):  # there are 3 ** 30 ways down
        value = {"of": [value]}
    [read] = describe(written(tmp_path, document), strict=True).operations
    assert [each.at for each in read.body.problems(value)] == [("of", 0) * 30 + ("of",)]


def test_before_3_1_keys_beside_a_reference_bind_nothing(tmp_path):
    body = operation(tmp_path, ref("Short") | {"maxLength": 9, "minLength": 2}, openapi="3.0.3").body
    assert [bool(body.problems(each)) for each in ("a", "abcd")] == [False, True]


def test_a_reply_may_have_other_fields_and_lacks_those_that_only_requests_have(tmp_path):
    read = operation(tmp_path, {"allOf": [ref("Pet"), fields("secret", secret=TEXT | {"writeOnly": True})]})
    assert read.reply_problems(200, {"kind": "Dog", "other": 1}) == []
    assert [each.at for each in read.reply_problems(200, {"kind": "Cat"})] == [("lives",)]


def test_edits_to_the_view_are_enforced(tmp_path):
    body = operation(tmp_path, fields(x=ref("A"), y=ref("A"))).body
    body.properties["x"]["properties"]["a"]["type"] = ["string", "null"]
    body.properties["x"]["properties"]["a2"]["format"] = "uuid"
    problems = body.problems({"x": {"a": None, "a2": "7"}, "y": {"a": None, "a2": "7"}})
    assert {each.at for each in problems} == {("x", "a2"), ("y", "a")}
