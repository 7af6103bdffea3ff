import pytest
import requests

from tests.helpers import CUSTOMER, ok, parse_events, streamed_text


@pytest.fixture
def post(live_server):
    def send(path, data, **options):
        return requests.post(live_server.url + path, data, headers={"X-Customer": CUSTOMER}, timeout=120, **options)

    return send


def test_from_a_new_ticket_to_an_answer(post, evoai):
    evoai.reply("The invoice is in your account.")
    ticket = ok(post("/tickets", {"subject": "Invoice", "priority": "low", "topic": "billing"}), 201)
    body = ok(post(f"/tickets/{ticket['id']}/ask", {"text": "Where is my invoice?"}))
    assert body["answer"] == "The invoice is in your account."


def test_streaming_over_http(post, ticket, evoai):
    evoai.reply("Refunds take five working days.")
    events = parse_events(post(f"/tickets/{ticket.pk}/stream", {"text": "How do refunds work?"}).content)
    assert streamed_text(events) == "Refunds take five working days."
    assert events[-1]["type"] == "done"


def test_uploading_over_http(post, ticket, evoai):
    files = {"attachment": ("receipt.txt", b"Order 1042")}
    assert not ok(post(f"/tickets/{ticket.pk}/ask", {"text": "Is this valid?"}, files=files))["handed_over"]
    assert [file.name for file in evoai.files(user=CUSTOMER)] == ["receipt.txt"]
