"""YAML values are read as the daemon reads them."""

import json

import pytest


def output_flow(data):
    return f"start: y\nnodes:\noutputs:\n  y:\n    outcome: ok\n    data:\n      é: {data}\n"


def node_flow(node):
    return f"defaults: {{model: m}}\nstart: a\noutputs: {{y: {{outcome: ok}}}}\nnodes:\n  a: {node}\n"


@pytest.mark.parametrize(
    ("scalars", "values"),
    [
        ("~, null, NULL, .inf, -.inf, .nan", [None] * 6),
        ("true, True, FALSE", [True, True, False]),
        ("12, +1, -3, 0x1F, 0o17, 0b11, 18446744073709551615", [12, 1, -3, 31, 15, 3, 2**64 - 1]),
        ("1.0, 1., .5, 1e3, 01.5", [1.0, 1.0, 0.5, 1000.0, 1.5]),
        (
            "yes, no, on, 010, 1_000, 1:30, 2024-01-02, =",
            ["yes", "no", "on", "010", "1_000", "1:30", "2024-01-02", "="],
        ),
        ("'1', \"true\", !!str 1, &x !!str null, !!int '4', *x", ["1", "true", "1", "null", 4, "null"]),
        ("{1: a, true: b, 1: c, <<: {k: v}}", [{"1": "c", "<<": {"k": "v"}, "true": "b"}]),
    ],
)
def test_scalars_in_data(api, scalars, values):
    assert json.dumps(api.draft(output_flow(f"[{scalars}]"))["data"]["é"]) == json.dumps(values)


def test_text_slots_keep_their_raw_text(api):
    text = (
        "start: 007\nnodes: {007: {type: rule, when: true, out: {true: no, false: no}}}\noutputs: {no: {outcome: 1.10}}"
    )
    reply = api.draft(text)
    assert (reply["path"][0]["node"], reply["outcome"]) == ("007", "1.10")


def test_null_data_counts_as_absent(api):
    assert "data" not in api.draft("{start: y, nodes: {}, outputs: {y: {outcome: ok, data: ~}}}")


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (
            "start: a\nnode: {}",
            "unknown field `node`, expected one of `description`, `defaults`, `start`, `nodes`, `outp",
        ),
        ("start: a\nstart: b", "duplicate field `start`"),
        ("outputs: {y: {out: 1}}", "outputs.y: unknown field `out`, expected `outcome` or `data` at line 1 column 15"),
        ("start: [a]", "start: invalid type: sequence, expected a string at line 1 column 8"),
        ("nodes: ~", "nodes: invalid type: unit value, expected a map at line 1 column 8"),
        ("- a", "invalid type: sequence, expected struct FlowDef"),
        (
            node_flow("{type: Rule}"),
            "nodes.a.type: unknown variant `Rule`, expected one of `choice`, `score`, `noul`, ",
        ),
        (node_flow("{type: noul, threshold: '0.5'}"), 'nodes.a.threshold: invalid type: string "0.5", expected f64'),
        (node_flow("{type: batch, route: [{when: x}]}"), "nodes.a.route[0]: missing field `to` at line 5 column 28"),
        (node_flow("{type: noul, criteria: {true: a}}"), "nodes.a.criteria: data did not match any variant"),
        (node_flow("{type: score, criteria: [1, 2]}"), "nodes.a.criteria: data did not match any variant"),
        (output_flow("18446744073709551616"), "outputs.y.data.é: the integer 18446744073709551616 does not fit"),
        ("start: a\n---\nstart: b", "deserializing from YAML containing more than one document is not supported"),
        ('start: "a\n', "found unexpected end of stream at line 2 column 1, while scanning a quoted scalar at line 1"),
        ("start: \0", "unacceptable character"),
    ],
)
def test_errors_name_the_field_and_line(api, text, error):
    assert api.validate(text)["error"].startswith(f"YAML inválido: {error}")


def test_a_port_is_case_sensitive_text(api):
    error = api.validate(node_flow("{type: rule, when: x, out: {True: y}}"))["error"]
    assert error == 'a cablea un puerto desconocido: "True"'


def test_a_byte_order_mark_breaks_only_a_file_that_starts_with_a_key(api):
    assert api.validate("\ufeff" + output_flow(1))["error"].endswith("(the file starts with a byte-order mark)")
    assert api.draft("\ufeff# a comment\n" + output_flow("!!str 1").replace("\n", "\r\n"))["data"] == {"é": "1"}
