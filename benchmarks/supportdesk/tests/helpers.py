import json

from django.core.files.uploadedfile import SimpleUploadedFile

from supportdesk.models import Article

CUSTOMER = "customer-1"


def ok(response, status=200):
    assert response.status_code == status, response.content
    return response.json()


def ask(client, ticket, text, **extra):
    return ok(client.post(f"/tickets/{ticket.pk}/ask", {"text": text, **extra}))


def parse_events(body: bytes):
    return [json.loads(frame.removeprefix(b"data: ")) for frame in body.split(b"\n\n") if frame]


def stream(client, ticket, text):
    response = client.post(f"/tickets/{ticket.pk}/stream", {"text": text})
    assert response.status_code == 200
    return parse_events(b"".join(response.streaming_content))


def streamed_text(events):
    return "".join(event["text"] for event in events if event["type"] == "delta")


def attachment(name, content=b"Order 1042, paid in full."):
    return SimpleUploadedFile(name, content)


def save_article(client, slug, body, section="Help centre"):
    ok(client.post("/staff/articles", {"section": section, "slug": slug, "body": body}), 202)
    return Article.objects.get(slug=slug)


def stored_texts(evoai, section):
    return [(document.name, document.text) for document in evoai.documents(section)]
