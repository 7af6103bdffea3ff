"""The simulated System One backends, through the passthrough."""

import math

import ollama
import pytest
import typesafe_sdk

from tests.services.jevalan.support import CHOICE, NOUL, QUESTION, SCORE, validator

QUESTIONS = {"late": NOUL, "pet": CHOICE | {"criteria": {"dog": None, "cat": None, "cow": "Moos"}}, "mood": SCORE}


def ask(api, backend, questions=QUESTIONS, **fields):
    return api.post(f"/{backend}/v1/systemone", QUESTION | {"questions": questions} | fields)


def test_the_typesafe_client(jevalan):
    jevalan.expect_refusal(400)
    jevalan.require_token("s3")
    jevalan.answer("late", 0.93)
    jevalan.answer("pet", "cat")
    jevalan.answer("mood", 1.25)
    with typesafe_sdk.TypeSafeClient(base_url=f"{jevalan.url}/typesafe", api_key=jevalan.token) as client:
        answers = client.system_one(state={"text": "The parcel never came"}, questions=QUESTIONS).answers
        assert (answers["late"].noul, answers["pet"].choice, answers["mood"].score) == (0.93, "cat", 1.25)
        with pytest.raises(typesafe_sdk.TypeSafeError, match="Too many score levels"):
            client.system_one(state="x", questions={"q": SCORE | {"criteria": list("abcdefghijk")}})


def test_the_ollama_client(jevalan):
    jevalan.expect_refusal(400)
    jevalan.answer("late", 0)
    jevalan.answer("mood", 0)
    jevalan.answer("pet", "cow", confidence=0.4)
    with ollama.Client(host=f"{jevalan.url}/ollama") as client:
        reply = client.systemone(model="nimble", state="It moos", questions=QUESTIONS)
        assert (reply.model, reply.answers["pet"].choice, reply.answers["pet"].confidence) == ("nimble", "cow", 0.4)
        with pytest.raises(ollama.ResponseError, match="state must not be empty"):
            client.systemone(model="nimble", state=" ", questions=QUESTIONS)


@pytest.mark.mockserver(strict=False)
def test_unscripted_answers_are_no_the_first_option_and_the_lowest_level(api):
    reply = ask(api, "ollama").json()
    validator("components", "schemas", "SystemOneReply").validate(reply)
    assert reply["answers"] == {
        "late": {"type": "noul", "noul": 0.0},
        "pet": {"type": "choice", "choice": "dog", "confidence": 1, "probabilities": {"dog": 1, "cat": 0, "cow": 0}},
        "mood": {
            "type": "score",
            "score": 0.0,
            "confidence": 1.0,
            "legend": {"0": "low", "1": "mid", "2": "high"},
            "probabilities": {"0": 1, "1": 0, "2": 0},
        },
    }


def test_probabilities_agree_with_the_answer_by_each_backends_formula(api, jevalan):
    jevalan.answer("late", 0)
    jevalan.answer("pet", "cat", confidence=0.7)
    jevalan.answer("mood", 1.7)
    answers = ask(api, "typesafe").json()["answers"]
    assert answers["pet"]["probabilities"] == {"dog": 0.1, "cat": 0.8, "cow": 0.1}
    assert (answers["mood"]["probabilities"], answers["mood"]["confidence"]) == ({"0": 0, "1": 0.3, "2": 0.7}, 0.55)

    answers = ask(api, "ollama").json()["answers"]
    for answer in answers["pet"], answers["mood"]:
        entropy = -sum(p * math.log(p) for p in answer["probabilities"].values() if p)
        assert answer["confidence"] == pytest.approx(1 - entropy / math.log(3), abs=1e-4)
    assert max(answers["pet"]["probabilities"].items(), key=lambda pair: pair[1])[0] == "cat"


def test_which_answer_applies(api, jevalan):
    def answer(backend="ollama", state="x"):
        return ask(api, backend, {"destructive": NOUL}, state=state).json()["answers"]["destructive"]["noul"]

    assert answer(state="rm -rf /") == 0.97
    jevalan.answer("destructive", 0.1)
    jevalan.answer("destructive", 0.2, backend="typesafe")
    jevalan.answer("destructive", 0.3, state_contains='say "hi"')
    jevalan.answer("destructive", 0.4, times=1)
    jevalan.answer("destructive", 0.5, times=1)
    assert [answer(), answer(), answer(state="rm -rf /"), answer("typesafe")] == [0.4, 0.5, 0.1, 0.2]
    assert answer(state={"command": 'say "hi"'}) == 0.3


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"model": ""}, "model is required"),
        ({"state": 3}, "state: must be a string, object, or array"),
        ({"keep_alive": "5"}, 'keep_alive must be a duration such as "5m", or a number of seconds'),
        ({"keep_alive": []}, 'keep_alive must be a duration such as "5m", or a number of seconds'),
        ({"images": "aGk="}, "images must be an array of base64 strings"),
        ({"questions": {}}, "questions must contain 1–64 fields"),
        ({"questions": dict.fromkeys(map(str, range(65)), NOUL)}, "questions must contain 1–64 fields"),
        ({"questions": {"q": {"type": "box"}}}, 'question "q": type must be choice, noul, or score'),
        (
            {"questions": {"q": {"type": "noul"}}},
            'question "q": instructions must be a nonempty string, object, or array',
        ),
        (
            {"questions": {"q": CHOICE | {"criteria": {"a": None}}}},
            'question "q": criteria must contain 2–26 candidates',
        ),
        (
            {"questions": {"q": SCORE | {"criteria": {}}}},
            'question "q": score criteria must be an array of 2–10 levels',
        ),
    ],
)
def test_ollama_refuses(api, jevalan, fields, error):
    jevalan.expect_refusal(400)
    response = ask(api, "ollama", **fields)
    assert (response.status_code, response.json()) == (400, {"error": error})


@pytest.mark.parametrize("keep_alive", ["1h30m", "-1.5ms", "0", -1, 0.5, None])
def test_ollama_takes_a_duration_or_seconds(api, jevalan, keep_alive):
    jevalan.answer("late", 0)
    jevalan.answer("pet", "cat")
    jevalan.answer("mood", 0)
    assert ask(api, "ollama", keep_alive=keep_alive, images=["aGk="]).status_code == 200


def test_typesafe_refuses(api, jevalan):
    jevalan.expect_refusal(400)
    jevalan.expect_refusal(422)
    response = api.post("/typesafe/v1/systemone", {"model": "m", "questions": {"mood": {"type": "score"}}})
    assert response.status_code == 422
    assert response.json()["detail"] == [
        {"loc": ["body", "state"], "msg": "Field required", "type": "missing"},
        {"loc": ["body", "questions", "mood", "score", "criteria"], "msg": "Field required", "type": "missing"},
    ]
    response = ask(api, "typesafe", {"q": {"type": "noul"}})
    assert response.json() == {"detail": "Noul question must have criteria or instructions: q"}
    assert ask(api, "typesafe", keep_alive=1).status_code == 400


def test_typesafe_takes_what_ollama_does_not(api, jevalan):
    jevalan.expect_refusal(400)
    jevalan.answer("q", "only")
    jevalan.answer("s", 0)
    questions = {"q": {"type": "choice", "criteria": {"only": ["a"]}}, "s": {"type": "score", "criteria": [{}]}}
    assert ask(api, "typesafe", questions).json()["answers"]["q"]["probabilities"] == {"only": 1}
    assert ask(api, "ollama", questions).status_code == 400


def test_any_bytes_pass_both_ways(api, jevalan):
    jevalan.expect_refusal(400)
    jevalan.reply("ollama", text="<h1>teapot", status=418, contains="tea")
    response = api.post("/v1/systemone", content=b"\xff tea")
    assert (response.status_code, response.text) == (418, "<h1>teapot")
    assert response.headers["content-type"] == "application/json"
    assert api.post("/v1/systemone", content=b"").status_code == 400
    assert jevalan.received("ollama") == [b"\xff tea", b""]


def test_a_route_is_not_a_backend(api, jevalan):
    jevalan.expect_refusal("unknown_backend")
    assert ask(api, "local-first").json() == {"error": "backend desconocido: local-first"}


def test_a_backend_slower_than_its_timeout_is_unreachable(api, jevalan):
    jevalan.answer("late", 0)
    jevalan.answer("pet", "cat")
    jevalan.answer("mood", 0)
    jevalan.set_latency("ollama", 4999)
    assert ask(api, "ollama").status_code == 200
    jevalan.set_latency("ollama", 5000)
    assert ask(api, "ollama").json() == {"error": "error sending request"}
