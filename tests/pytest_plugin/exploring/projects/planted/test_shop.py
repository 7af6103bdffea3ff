"""One happy-path test for each planted bug. Its name says which client it uses."""

import pytest
import shop

ANSWER = "Возврат занимает 3 дня."
NOBODY = "00000000-0000-4000-8000-000000000000"


@pytest.fixture
def connect(request, evoai, jevalan):
    kind = getattr(shop, request.node.name.removeprefix("test_"))
    doors = {"kb": (evoai.url, evoai.kb_key), "agent": (evoai.url, evoai.agent_key), "jevalan": (jevalan.url,)}

    def connect(door):
        client = kind(*doors[door])
        request.addfinalizer(client.http.close)
        return client

    return connect


@pytest.fixture
def base(evoai):
    return evoai.add_knowledge_base("Prices", documents=[{"name": name, "text": "text"} for name in "ab"])


def test_FirstPageOnly(evoai, connect, base):
    connect("kb").sync(base, ["a", "b", "c"])


def test_StopsAtAShortPage(evoai, connect, base):
    assert connect("kb").documents(base) == ["a", "b"]


def test_NeverTurnsThePage(evoai, connect):
    evoai.add_workspace("w", knowledge_keys=["k"], knowledge_bases=[{"name": "a"}, {"name": "b"}])
    client = connect("kb")
    client.http.headers["Authorization"] = "Bearer k"
    assert len(client.pages("/knowledge-bases")) == 2


def test_CreatesAgain(evoai, connect):
    client = connect("kb")
    client.delete_base(client.create_base("Prices"))


def test_StartsOver(evoai, connect):
    assert connect("kb").publish("Prices")


def test_AsksAgain(evoai, connect):
    assert connect("agent").ask("возврат") == ANSWER


def test_RetriesEvery429(evoai, connect):
    assert connect("agent").ask("возврат") == ANSWER


def test_RetriesEverything(evoai, connect):
    assert connect("kb").create_base("Prices")


def test_NeedsRetryAfter(evoai, connect):
    assert connect("kb").create_base("Prices")


def test_ErrorsAreJson(evoai, connect):
    assert connect("kb").create_base("Prices")


def test_NeedsDetails(evoai, connect):
    evoai.expect_refusal(400)
    with pytest.raises(shop.ShopError):
        connect("kb").create_base("")


def test_IgnoresTheStatus(evoai, connect):
    assert connect("kb").create_base("Prices")


def test_ReadsTheMessage(evoai, connect):
    assert not connect("kb").has_base(NOBODY)


def test_SwallowsAFailedDelete(evoai, connect, base):
    connect("kb").delete_base(base)


def test_FailureIsEmpty(evoai, connect, base):
    assert connect("kb").documents(base) == ["a", "b"]


def test_ResendsASpentFile(evoai, connect, base):
    assert connect("kb").upload(base, "c.md", b"text")


def test_NoRoomForFields(evoai, connect):
    assert len(connect("kb").tags()) == 2


def test_LooksOnce(evoai, connect, base):
    assert connect("kb").index(base, "text") == 1


def test_WaitsOnlyWhileWaiting(evoai, connect, base):
    assert connect("kb").index(base, "text") == 1


def test_WaitsForCompletion(evoai, connect, base):
    assert connect("kb").index(base, "text") == 1


def test_ChunkIsAFrame(evoai, connect):
    assert connect("agent").stream("возврат") == ANSWER


def test_DecodesEachChunk(evoai, connect):
    assert connect("agent").stream("возврат") == ANSWER


def test_EveryLineIsData(evoai, connect):
    assert connect("agent").stream("возврат") == ANSWER


def test_StopsAtAnyOtherEvent(evoai, connect):
    assert connect("agent").stream("возврат") == ANSWER


def test_NeedsNoEnd(evoai, connect):
    assert connect("agent").stream("возврат") == ANSWER


def test_EndsQuietly(evoai, connect):
    assert connect("agent").stream("возврат")


def test_HubAlwaysDecides(jevalan, connect):
    assert connect("jevalan").is_risky("rm -rf /")


def test_KnowsEveryEvent(jevalan, connect):
    assert connect("jevalan").greeting() == ["backends", "flow"]
