import pytest
from fastapi.testclient import TestClient
from helpdesk.web import app


@pytest.fixture(scope="module")
def web():
    with TestClient(app) as client:  # as it starts, the application creates the base "Articles"
        yield client


def test_a_question_reaches_the_agent(web, evoai):
    evoai.reply("Delivery is free.")

    response = web.post("/questions", json={"user": "anna", "text": "What does delivery cost?"})

    assert response.json() == {"answer": "Delivery is free."}


def test_an_outage_is_explained(web, evoai):
    evoai.fail("bad_gateway")

    assert web.post("/questions", json={"user": "anna", "text": "Hello"}).status_code == 503


def test_the_worker_stores_an_article(web, evoai):
    web.post("/articles", json={"name": "returns.md", "text": "Within 14 days."})

    evoai.wait_for("createTextDocument", done=True)
    assert [each.text for each in evoai.documents("Articles")] == ["Within 14 days."]


def test_a_destructive_command_is_refused(web, jevalan):
    jevalan.answer("destructive", 0.97)

    assert web.post("/commands", json={"line": "shred notes.txt"}).json() == {"allowed": False}

    (decision,) = jevalan.decisions("command-guard")
    assert (decision.via, decision.reasons) == ("hub", ["destructive: 0.97 ≥ 0.8, true"])
