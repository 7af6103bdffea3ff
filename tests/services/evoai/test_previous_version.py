import json

import pytest
from dify_client import ChatClient


@pytest.fixture
def dify(evoai, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    client = ChatClient(evoai.agent_key)
    client.base_url = evoai.url
    return client


def test_dify_client_uploads_a_file_and_chats(dify, agent):
    uploaded = dify.file_upload("anna", {"file": ("чек.png", b"png", "image/png")})
    file = uploaded.json()
    assert (uploaded.status_code, file["created_by"], type(file["created_at"])) == (201, "anna", int)
    attached = [{"type": "image", "transfer_method": "local_file", "upload_file_id": file["id"]}]
    whole = dify.create_chat_message({"unknown": 1, "name": None}, "доставка", "anna", files=attached).json()
    assert (whole["event"], whole["mode"]) == ("message", "chat")
    assert whole["metadata"]["retriever_resources"][0]["document_name"] == "delivery.md"

    streamed = dify.create_chat_message({}, "доставка", "anna", "streaming", whole["conversation_id"])
    *pieces, end = (json.loads(line.removeprefix(b"data: ")) for line in streamed.iter_lines() if line)
    assert "".join(piece["answer"] for piece in pieces) == whole["answer"]
    assert (end["event"], end["metadata"]) == ("message_end", whole["metadata"])

    messages = agent.get(f"/conversations/{whole['conversation_id']}/messages", user="anna")["items"]
    assert [(each["id"], len(each["files"])) for each in messages] == [(end["message_id"], 0), (whole["message_id"], 1)]


def test_metadata_has_what_difys_typed_clients_require(agent):
    metadata = agent.post("/chat-messages", query="доставка", user="anna")["metadata"]
    prices = [f"{side}_{name}" for side in ("prompt", "completion") for name in ("unit_price", "price_unit", "price")]
    assert {float(metadata["usage"][name]) >= 0 for name in (*prices, "total_price", "latency")} == {True}
    assert {type(metadata["usage"][name]) for name in (*prices, "total_price", "currency")} == {str}
    assert metadata["retriever_resources"][0]["dataset_name"] == "FAQ"


def test_unknown_and_null_fields_are_ignored(agent):
    body = {"query": "a", "user": "a", "conversation_id": "", "inputs": None, "response_mode": None, "new": 1}
    assert agent.ok("POST", "/chat-messages?also=1", json=body)["event"] == "message"
    assert agent.ok("POST", "/files/upload", data={"user": "a", "new": ["1", "2"]}, files={"file": ("a.txt", b"a")})


def test_errors_are_flat(evoai, dify):
    evoai.expect_refusal(400)
    evoai.fail(503, on="POST /v1/chat-messages", times=1)
    replies = [dify.create_chat_message({}, "", "anna").json() for _ in range(2)]
    assert replies == [
        {"code": "internal_error", "message": "Внутренняя ошибка сервиса", "status": 503},
        {
            "code": "invalid_request",
            "message": "Неверный запрос (query: Значение вне допустимых границ)",
            "status": 400,
        },
    ]
