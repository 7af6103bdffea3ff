import httpx2
import pytest
from evoai_client import EvoAIClient, EvoAIError


@pytest.fixture
def agent(evoai, mockserver):
    with EvoAIClient(evoai.url, evoai.agent_key, sleep=mockserver.clock.advance) as client:
        yield client


@pytest.fixture
def knowledge(evoai, mockserver):
    with EvoAIClient(evoai.url, evoai.kb_key, sleep=mockserver.clock.advance) as client:
        yield client


def test_a_question_is_answered(evoai):
    evoai.reply("Доставка бесплатная.", contains="доставка")

    with EvoAIClient(evoai.url, evoai.agent_key) as client:
        assert client.ask("anna", "Сколько стоит доставка?") == "Доставка бесплатная."

    evoai.assert_called("POST /v1/chat", json={"user": "anna"}, times=1)


def test_it_retries_when_throttled(evoai, knowledge):
    evoai.fail("rate_limited", on="POST /v1/knowledge-bases", times=2)

    base = knowledge.create_base("Prices")

    assert knowledge.find_bases("Prices") == [base]
    assert [call.status for call in evoai.calls("POST /v1/knowledge-bases")] == [429, 429, 201]


def test_it_gives_up_in_the_end(evoai, agent):
    evoai.fail("rate_limited", on="POST /v1/chat")

    with pytest.raises(EvoAIError, match="rate_limited"):
        agent.ask("anna", "Привет")

    evoai.assert_called("POST /v1/chat", times=3)


def test_it_does_not_retry_without_credits(evoai):
    with EvoAIClient(evoai.url, "evo_agent_no_credits") as client, pytest.raises(EvoAIError, match="credits_exhausted"):
        client.ask("anna", "Привет")

    evoai.assert_called("POST /v1/chat", times=1)


def test_its_pauses_outlast_the_plans_window(evoai, mockserver, agent):
    mockserver.clock.freeze("2026-09-24T10:15:00Z")
    evoai.set_plan(chat_runs={"limit": 1, "per_seconds": 5})

    agent.ask("anna", "Привет")
    agent.ask("anna", "Ещё вопрос")  # refused at 0 s and 2 s, answered at 6 s

    assert [call.status for call in evoai.calls("POST /v1/chat")] == [200, 429, 429, 200]


def test_it_reads_every_page(evoai, agent):
    conversations = list(agent.conversations("demo"))

    assert len({each["id"] for each in conversations}) == len(conversations) == 45
    evoai.assert_called("GET /v1/conversations", times=3)


def test_it_finds_bases_past_the_first_page(evoai, knowledge):
    ids = [evoai.add_knowledge_base("Prices") for _ in range(21)]

    assert [base["id"] for base in knowledge.find_bases("Prices")] == ids


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_lost_reply_leaves_one_base(evoai, knowledge, when):
    evoai.fail("connection_reset", on="POST /v1/knowledge-bases", when=when, times=1)

    base = knowledge.create_base("Prices")

    assert knowledge.find_bases("Prices") == [base]


def test_it_times_out(evoai):
    evoai.hold(on="POST /v1/chat")

    with EvoAIClient(evoai.url, evoai.agent_key, timeout=0.2) as client, pytest.raises(httpx2.TimeoutException):
        client.ask("anna", "Привет")


@pytest.mark.mockserver(evoai={"workspaces": [{"name": "new", "agents": [{"name": "Sales", "keys": ["my-key"]}]}]})
def test_an_agent_without_history(evoai, agent):
    assert evoai.agent_key == "my-key"
    assert list(agent.conversations("demo")) == []


def test_a_gateways_page_is_an_error_like_any_other(evoai, agent):
    evoai.vary("bad_gateway", on="POST /v1/chat")

    with pytest.raises(EvoAIError, match="http_502"):
        agent.ask("anna", "Привет")
