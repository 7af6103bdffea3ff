import pytest

from supportdesk import guards
from supportdesk.models import Article
from tests.helpers import ok


@pytest.mark.parametrize(("risk", "allowed"), [(0.02, True), (0.97, False)], ids=["allow", "deny"])
def test_tool_guard(jevalan, risk, allowed):
    jevalan.answer("destructive", risk)
    assert guards.tool_is_safe("cleanup --logs") is allowed


@pytest.mark.parametrize(("risk", "status", "runs"), [(0.02, 202, 1), (0.97, 403, 0)], ids=["allow", "deny"])
def test_running_a_tool(client, ticket, jevalan, risk, status, runs):
    jevalan.answer("destructive", risk)
    assert client.post(f"/staff/tickets/{ticket.pk}/tools", {"text": "cleanup --logs"}).status_code == status
    assert ticket.tool_runs.count() == runs


def test_a_doubtful_command_is_refused(jevalan):
    jevalan.answer("destructive", 0.5)
    assert not guards.tool_is_safe("cleanup --all")


@pytest.mark.parametrize(("rudeness", "published"), [(0, True), (2, False)], ids=["allow", "deny"])
def test_moderating_a_comment(client, db, jevalan, rudeness, published):
    article = Article.objects.create(section="Help centre", slug="returns", body="Within 14 days.")
    jevalan.answer("rudeness", rudeness)
    response = client.post("/articles/returns/comments", {"text": "What an article."})
    assert response.json() == {"published": published}
    assert article.comments.get().published is published


@pytest.mark.parametrize(
    ("priority", "topic", "team"),
    [("high", "login", "oncall"), ("low", "billing", "finance"), ("low", "login", "support")],
)
def test_a_new_ticket_is_routed(client, db, priority, topic, team):
    body = ok(client.post("/tickets", {"subject": "Help", "priority": priority, "topic": topic}), 201)
    assert body["team"] == team


def test_spam_with_a_link_is_held(jevalan):
    jevalan.answer("spam", 0.95)
    assert not guards.may_publish("Cheap parcels at https://offers.example")
