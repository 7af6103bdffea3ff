"""Each rule of flow validation, with the daemon's message."""

import pytest

from tests.services.jevalan.support import CHOICE, NOUL, OUTPUTS, SCORE, YES_NO, batch, flow, rule

noul = NOUL | {"out": YES_NO}
RANGES = "a: rangos inválidos: "


def score(*ports):
    return flow(SCORE | {"out": dict.fromkeys(ports, "y")})


def with_data(data, node):
    return flow(node, outputs=OUTPUTS | {"y": {"outcome": "ok", "data": data}})


INVALID = [
    (flow(rule("true", signals=["spam"])), "a: signals solo vale para batch"),
    (flow(batch(signals=["nope"])), 'a: señal desconocida "nope"'),
    (
        flow(batch(signals=["has_link"])),
        "a.has_link: una heurística no se pregunta: léela como signals.<nombre> en una CEL",
    ),
    (flow(batch(signals=["spam", "spam"])), "a.spam: la señal choca con una pregunta del mismo nombre"),
    (flow(rule("signals.spam")), "a: signals.spam es aprendida: inclúyela en un batch con signals: [spam]"),
    (flow(rule('input.signals.ok == "signals.zz"'), start="?"), 'a: señal desconocida "zz"'),
    (flow(nodes={"y": rule("true")}), '"y" es a la vez nodo y salida'),
    (flow(rule("true"), start='é"\n\x01'), 'start apunta a "é\\"\\n\\u{1}", que no existe'),
    (flow(noul | {"when": "true"}), "a: when solo vale para rule"),
    (with_data(["$answer/b"], noul), 'y: referencia desconocida "$answer/b"'),
    (with_data({"k": "$answer/a/zz"}, batch()), 'y: referencia desconocida "$answer/a/zz"'),
    (flow(rule("true", out={"true": "a", "false": "n"})), "ciclo en el nodo a"),
    (flow(nodes={"a": batch(**{"else": "b"}), "b": rule("true")}), "el nodo b no es alcanzable desde start"),
    (flow({"type": "rule"}), "a: rule necesita when"),
    (flow(rule("true", model="m")), "a: rule solo admite when y out"),
    (flow(rule("true", out={"low-confidence": "y"})), 'a cablea un puerto desconocido: "low-confidence"'),
    (flow(rule("true", out={"error": "zz"})), 'a.error apunta a "zz", que no existe'),
    (flow(rule("true", out={})), 'a no cablea el puerto "true"'),
    (flow(noul | {"backend": "zz"}), 'a: backend desconocido "zz"'),
    (flow(noul, defaults={}), "a: sin modelo (decláralo en el nodo o en defaults)"),
    (flow(CHOICE | {"threshold": 2}), "a: threshold solo vale para noul"),
    (flow(noul | {"threshold": 1.1, "min_confidence": 2}), "a: threshold debe estar en [0, 1]"),
    (flow(noul, defaults={"model": "m", "min_confidence": -1}), "a: min_confidence debe estar en [0, 1]"),
    (flow(noul | {"criteria": {"yes": "x"}}), 'a: noul solo admite criteria con claves "true" y "false"'),
    (flow(NOUL | {"threshold": 0.5, "out": {"0..1": "y"}}), "a: un noul con rangos no admite threshold"),
    (flow(NOUL | {"out": {"0..1": "y", "true": "y"}}), 'a cablea un puerto desconocido: "true"'),
    (flow(CHOICE | {"criteria": {"error": None}}), "a: las opciones no pueden llamarse error ni low-confidence"),
    (flow(CHOICE | {"criteria": ["a", "b"]}), "a: choice necesita entre 2 y 255 opciones"),
    (flow(CHOICE | {"out": {"dog": "y"}}), 'a no cablea el puerto "cat"'),
    (flow(SCORE | {"criteria": ["x"] * 27}), "a: score necesita entre 2 y 26 niveles"),
    (score("0..\x1f2"), 'a cablea un puerto desconocido: "0..\\u{1f}2"'),
    (score("0..2_0"), 'a cablea un puerto desconocido: "0..2_0"'),
    (score("2..2"), RANGES + "2..2: el inicio debe ser menor que el final"),
    (score("0..3"), RANGES + "deben cubrir 0..2"),
    (score(), RANGES + "deben cubrir 0..2"),
    (score("1.5..2", "0 .. 1"), RANGES + "hueco o solape entre 0 .. 1 y 1.5..2"),
    (flow(batch(min_confidence=0.5)), "a: batch no admite threshold, min_confidence ni low-confidence"),
    (flow(batch(questions={})), "a: batch necesita al menos una pregunta"),
    (
        flow(batch(questions={"P": NOUL})),
        "a.P: el nombre de la pregunta debe ser un identificador CEL: [a-z_][a-z0-9_]*",
    ),
    (flow(batch(questions={"p": rule("true")})), "a.p: una pregunta no puede ser de tipo batch ni rule"),
    (flow(batch(questions={"p": noul})), "a.p: una pregunta no cablea puertos: el destino lo pone route"),
    (flow(batch(model="m"), defaults={}), "a.p: sin modelo (decláralo en el nodo o en defaults)"),
    (flow(batch(route=[])), "a: batch necesita al menos una regla route"),
    (flow(batch(route=[{"when": "true", "to": "zz"}])), 'a.route apunta a "zz", que no existe'),
    (flow(batch(**{"else": "zz"})), 'a.else apunta a "zz", que no existe'),
    (flow(batch(**{"else": None})), 'a no cablea el puerto "else"'),
    (flow(batch(out={"error": "zz", "true": "y"})), 'a cablea un puerto desconocido: "true"'),
    (flow(batch(out={"error": "zz"})), 'a.error apunta a "zz", que no existe'),
    (flow(batch(backend="zz")), 'a: backend desconocido "zz"'),
    (flow(nodes={"b": {"type": "rule"}, "a": rule("true", model="m")}), "a: rule solo admite when y out"),
]


@pytest.mark.parametrize(("text", "error"), INVALID, ids=range(len(INVALID)))
def test_invalid_flow(api, text, error):
    assert api.validate(text) == {"error": error, "ok": False}


@pytest.mark.parametrize("name", ["", "-a", "A", "passthrough", "a\n"])
def test_invalid_name(api, name):
    assert api.validate(flow(rule("true")), name)["error"].startswith('nombre de flujo inválido: "')


def test_a_definition_has_its_defaults_filled_in(api):
    heat = SCORE | {"min_confidence": 1}
    nodes = {"a": rule("signals.has_link", out={"true": "y", "false": "b"}), "b": batch(questions={"heat": heat})}
    common = {"backend": "ollama", "model": "m", "criteria": None, "else_branch": None, "instructions": ""}
    common |= {"min_confidence": 0.5, "threshold": 0.5, "out": {}, "questions": {}, "ranges": [], "route": []}
    questions = {"heat": common | heat | {"ranges": [[0.0, 1.0, "0..1"], [1.0, 2.0, "1..2"]]}}
    assert api.validate(flow(nodes=nodes))["flow"] == {
        "description": "",
        "name": "x",
        "start": "a",
        "outputs": OUTPUTS,
        "signals": {"has_link": 'has(input.text) && input.text.matches("https?://")'},
        "nodes": {
            "a": common | nodes["a"] | {"backend": "-", "model": "-", "min_confidence": 0.0},
            "b": common
            | {"type": "batch", "else_branch": "n", "questions": questions, "route": [["answers.a.p > 0.5", "y"]]},
        },
    }


def test_a_node_on_a_route_needs_no_model(api):
    node = api.validate(flow(noul, defaults={"backend": "local-first"}))["flow"]["nodes"]["a"]
    assert (node["backend"], node["model"]) == ("local-first", "")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("{type: rule, when: 'true', out: {true: y}}", "una señal solo admite type, instructions, criteria y when"),
        ("type: batch", "una señal no puede ser batch"),
        ("type: rule", "una heurística necesita when"),
        ("{type: rule, when: '1 +'}", "CEL inválida: ERROR: <input>:1:4: "),
        ("{type: rule, when: answers.a}", "una heurística solo puede leer input"),
        ("{type: noul, when: 'true'}", "when solo vale para una heurística (type: rule)"),
        ("{type: noul, instructions: ' '}", "una señal aprendida necesita instructions"),
        ("{}", "YAML inválido: missing field `type`"),
    ],
)
def test_only_a_loaded_flow_is_told_why_its_signal_is_invalid(api, jevalan, text, reason):
    jevalan.add_signal("big", text, allow_invalid=True)
    jevalan.add_flow("x", flow(rule("signals.big")), allow_invalid=True)
    assert api.flows()["invalid"]["x"].startswith(f'a: señal desconocida "big" (señal big: {reason}')
    assert api.validate(flow(rule("signals.big")))["error"] == 'a: señal desconocida "big"'
