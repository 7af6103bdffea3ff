"""CEL decides as in the daemon, and what would kill the process is refused."""

import subprocess
import sys

import pytest

from tests.services.jevalan.support import NOUL, YES_NO, flow, rule

VALUES = {"n": 3, "neg": -3, "f": 3.0, "s": 'a"\\ñ', "deep": {"l": [1, {"k": 2, "'": None}, -1, "x"]}, "z": None}


@pytest.mark.parametrize(
    "when",
    [
        "input.n >= 2 && input.n == 3.0 && input.n in [3]",
        "input.n + 1u == 4u && int(input.n) + 1 == 4",
        "input.neg + 1 == -2 && input.f * 2.0 == 6.0",
        "input.deep.l[1].k * 2u == 4u && input.deep.l[2] - 1 == -2 && input.s == 'a\"\\\\ñ'",
        "type(input.n) == uint // a comment",
        "!(input.n in {3: true})",
        "input.nope || true",
        "has(input.z) && !has(input.nope)",
        "input.size() == 6 && input['n'] == 3 && 'f' in input",
        "input.deep.l.exists(input, input == 1)",
    ],
)
def test_true(api, when):
    assert api.draft(flow(rule(when)), VALUES)["outcome"] == "yes"


@pytest.mark.parametrize(
    ("when", "error"),
    [
        ("input.n + 1 == 4", "Cannot mix signed and unsigned integers: uint + int"),
        ("input.deep.l[0] - 2u == 0", "Arithmetic overflow"),
        ("-input.n == -3", "No such overload"),
        ("input.s < 1", "No such overload"),
        ("input.nope", "No such key: nope"),
        ("min(1, 2) == 1", "Undeclared reference to 'min'"),
        ("response.ok", "Undeclared reference to 'response'"),
        ("input.n", "la regla no devuelve un booleano: UInt(3)"),
        ("[input.neg, input.z, 0.5]", "la regla no devuelve un booleano: List([Int(-3), Null, Float(0.5)])"),
        ("input", "la regla no devuelve un booleano: Map(..)"),
    ],
)
def test_failure(api, jevalan, when, error):
    if "No such key" in error:
        jevalan.expect_refusal(502)
    reply = api.draft(flow(rule(when)), VALUES)
    assert reply["error"].startswith(f"a: {error}")
    assert (reply["path"][0]["port"], reply["path"][0]["confidence"]) == ("error", 1.0)


def test_a_whole_answer_is_unsigned_too(api, jevalan):
    jevalan.answer("a", 1)
    nodes = {"a": NOUL | {"out": {"true": "b", "false": "n"}}, "b": rule("answers.a + 1u == 2u")}
    assert api.draft(flow(nodes=nodes))["outcome"] == "yes"


def test_every_heuristic_that_is_named_is_evaluated(api, jevalan):
    jevalan.add_signal("big", "{type: rule, when: input.size}")
    text = flow(rule("true || signals.big"))
    assert api.draft(text, {"size": False})["path"][0]["signals"] == {"big": False}
    jevalan.expect_refusal(502)
    assert api.draft(text, {})["error"] == "a: señal big: No such key: size"
    assert api.draft(text, {"size": "a"})["error"] == 'a: la señal big no devuelve un booleano: String("a")'


LARGE = {
    "s": "a" * 20_000,
    "l": [0] * 6000,
    "orders": [{"id": index, "tags": ["a", "b"]} for index in range(400)],
    "words": ["ab"] * 100,
    "pattern": "((a{100}){100}){9}[bc]",
}


@pytest.mark.parametrize(
    "when",
    [
        "input.orders.exists(o, o.tags.exists(t, t == 'b') && o.id + 1u == 400u)",
        "input.orders.filter(o, o.id > 5).map(o, o.id).size() == 394",
        "input.words.all(w, !input.s.contains(w) && w.matches(r'^\\w+$'))",
        "!input.s.matches(r'\\b[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-\\d{12}\\b')",
        "input.l.all(x, x < size(input.words))",
        "input.words[0].matches('^' + input.words[1])",
    ],
)
def test_ordinary_work_on_a_large_input_is_allowed(api, when):
    assert api.draft(flow(rule(when)), LARGE)["outcome"] == "yes"


@pytest.mark.parametrize(
    "when",
    [
        "[input.s]" + ".map(x, x + x)" * 24 + " == []",
        "[[1]]" + ".map(x, [x, x])" * 40 + " == []",
        "[[1]]" + ".map(x, {1: x, 2: x})" * 40 + " == []",
        "[input.s]" + ".map(x, string(dyn(true ? bytes(x) + bytes(x) : b'')))" * 24 + " == []",
        "input.l.all(a, input.l.all(b, input.l.all(c, true)))",
        "[0,0,0,0,0,0,0,0,0,0].all(x, " * 10 + "true" + ")" * 10,
        "input.l.map(x, input.l) == []",
        "+".join(["input.l"] * 200) + " == []",
        "input.s.matches(input.pattern)",
        "input.s.matches('(a\\x7b100}){100}' + '{9}[bc]')",
        "input.l.all(x, !'a'.matches(r'\\w{100}'))",
        "input.orders.all(x, !'a'.matches(r'(?i)\\p{Any}\\p{Any}'))",
    ],
    ids=range(12),
)
def test_runaway_work_is_refused_and_no_error_port_hides_that(api, when):
    assert api.draft(flow(rule(when, out=YES_NO | {"error": "n"})), LARGE)["error"].startswith("a: mockserver limit: ")


def test_the_length_of_an_expression_is_limited(api):
    assert api.draft(flow(rule("1" + "+1" * 995 + "==996")))["outcome"] == "yes"
    assert "mockserver limit: an expression may have 2000" in api.validate(flow(rule("1" + "+1" * 20_000)))["error"]


def test_the_deepest_input_can_be_read_with_its_types(api):
    value = 1
    for _ in range(125):
        value = [value]
    assert api.draft(flow(rule("input" + "[0]" * 125 + " + 1u == 2u")), value)["outcome"] == "yes"


def test_start_up_leaves_heavy_modules_alone_and_the_cel_package_still_imports():
    code = """
import sys
from mockserver.services.jevalan.service import JevalanService
fixtures = JevalanService().load_file(None)
assert not {"cel.cel", "httpx2", "watchfiles"} & sys.modules.keys()
assert fixtures.warnings() == [] and "cel.cel" in sys.modules and "typer" not in sys.modules
import cel
print(cel.evaluate("1 + 1"))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "2\n"
