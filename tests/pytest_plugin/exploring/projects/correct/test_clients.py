import uuid
from contextlib import closing

import clients
import pytest

NOBODY = "00000000-0000-4000-8000-000000000000"


class HappyPaths:
    @pytest.fixture
    def kb(self, evoai):
        with closing(self.kind(evoai.url, evoai.kb_key)) as client:
            yield client

    def test_listing(self, evoai, kb):
        ids = [evoai.add_knowledge_base("Prices") for _ in range(2)]
        assert [each["id"] for each in kb.bases()] == ids
        evoai.assert_called("GET /v1/knowledge-bases", times=1)

    def test_two_of_one_random_name(self, kb):
        name = f"Prices {uuid.uuid4().hex}"
        first, second = kb.create(name), kb.create(name)
        assert first != second
        assert kb.name_of(first) == name

    def test_an_absent_base(self, kb):
        with pytest.raises(Exception, match="not_found") as caught:
            kb.name_of(NOBODY)
        assert caught.value.status == 404

    def test_indexing(self, evoai, kb):
        assert kb.index(evoai.add_knowledge_base("Prices"), "Tea costs 5.") == 1

    def test_streaming(self, evoai):
        evoai.reply("Чай стоит пять.")
        with closing(self.kind(evoai.url, evoai.agent_key)) as agent:
            assert "".join(agent.stream("Чай?")) == "Чай стоит пять."


class TestHttpx(HappyPaths):
    kind = clients.WithHttpx


class TestRequests(HappyPaths):
    kind = clients.WithRequests


class TestUrllib(HappyPaths):
    kind = clients.WithUrllib


class TestAiohttp(HappyPaths):
    kind = clients.WithAiohttp
