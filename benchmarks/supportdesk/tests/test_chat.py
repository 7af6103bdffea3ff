from supportdesk.assistant import APOLOGY
from supportdesk.models import Ticket
from tests.helpers import CUSTOMER, ask, attachment, ok, stream, streamed_text


def test_a_question_is_answered(client, ticket, evoai):
    evoai.reply("It arrives tomorrow.")
    assert ask(client, ticket, "Where is my parcel?")["answer"] == "It arrives tomorrow."
    assert ticket.replies.get().text == "It arrives tomorrow."


def test_an_answer_names_its_sources(client, ticket, evoai):
    evoai.reply("Two days.", sources=["delivery.md"])
    assert ask(client, ticket, "How long does delivery take?")["sources"] == ["delivery.md"]


def test_a_follow_up_stays_in_the_conversation(client, ticket, evoai):
    ask(client, ticket, "Where is my parcel?")
    ask(client, ticket, "Order 1042")
    (conversation,) = evoai.conversations(user=CUSTOMER)
    assert len(conversation.messages) == 2


def test_an_empty_question_is_refused(client, ticket, evoai):
    assert client.post(f"/tickets/{ticket.pk}/ask", {"text": " "}).status_code == 400
    assert evoai.calls("POST /v1/chat") == []


def test_without_credits_a_human_takes_over(client, ticket, settings, caplog):
    settings.EVOAI_AGENT_KEY = "evo_agent_no_credits"
    assert ask(client, ticket, "Where is my parcel?")["answer"] == APOLOGY
    ticket.refresh_from_db()
    assert ticket.needs_human
    assert "credits_exhausted" in caplog.text


def test_a_throttled_question_is_sent_again(client, ticket, evoai):
    evoai.fail("rate_limited", on="POST /v1/chat", times=1)
    evoai.reply("It arrives tomorrow.")
    assert ask(client, ticket, "Where is my parcel?")["answer"] == "It arrives tomorrow."


def test_an_answer_is_streamed(client, ticket, evoai):
    evoai.reply("Refunds take five working days.")
    events = stream(client, ticket, "How do refunds work?")
    assert streamed_text(events) == "Refunds take five working days."
    assert events[-1]["type"] == "done"


def test_a_streamed_answer_is_saved(client, ticket, evoai):
    evoai.reply("Возврат занимает пять дней.")
    stream(client, ticket, "Как оформить возврат?")
    assert ticket.replies.get().text == "Возврат занимает пять дней."


def test_an_attachment_reaches_the_agent(client, ticket, evoai):
    evoai.reply("The receipt is in order.")
    body = ask(client, ticket, "Is this receipt valid?", attachment=attachment("receipt.txt"))
    assert body["answer"] == "The receipt is in order."
    (file,) = evoai.files(user=CUSTOMER)
    evoai.assert_called("POST /v1/chat", json={"file_ids": [file.id]}, times=1)


def test_an_unsupported_attachment_is_refused(client, ticket, evoai):
    response = client.post(f"/tickets/{ticket.pk}/ask", {"text": "See this", "attachment": attachment("setup.exe")})
    assert response.status_code == 400
    assert evoai.files(user=CUSTOMER) == []


def test_a_rating_is_forwarded(client, ticket, evoai):
    reply = ask(client, ticket, "Where is my parcel?")["reply"]
    assert client.post(f"/replies/{reply}/rating", {"rating": "like"}).status_code == 202
    assert [each.rating for each in evoai.feedback(user=CUSTOMER)] == ["like"]


def test_erasing_a_ticket_erases_its_conversation(client, ticket, evoai):
    ask(client, ticket, "Where is my parcel?")
    assert client.delete(f"/tickets/{ticket.pk}").status_code == 204
    assert not Ticket.objects.exists()
    assert evoai.conversations(user=CUSTOMER) == []


def test_the_history_has_every_conversation(client):
    assert len(ok(client.get("/history", headers={"X-Customer": "demo"}))["conversations"]) == 45


def test_a_new_customer_has_no_history(client):
    assert ok(client.get("/history")) == {"conversations": []}


def test_the_widget_greets(client):
    body = ok(client.get("/widget"))
    assert body["greeting"] == "Здравствуйте! Чем помочь?"
    assert len(body["suggestions"]) == 2
