import asyncio

import pytest
from evoai_client import AsyncEvoAIClient, EvoAIError, IncompleteAnswer


async def read_stream(evoai, pieces):
    async with AsyncEvoAIClient(evoai.url, evoai.agent_key) as client:
        async for piece in client.stream("anna", "Как оформить возврат?"):
            pieces.append(piece)


def test_a_cut_stream_is_not_taken_for_a_whole_answer(evoai):
    evoai.fail("stream_cut", on="POST /v1/chat", after_frames=2, times=1)
    pieces = []

    with pytest.raises(IncompleteAnswer):
        asyncio.run(read_stream(evoai, pieces))

    assert "".join(pieces).strip() == "Возврат занимает"


def test_an_answer_comes_piece_by_piece(evoai):
    pieces = []

    asyncio.run(read_stream(evoai, pieces))

    assert "".join(pieces) == "Возврат занимает 3 дня."


def test_an_error_frame_is_raised(evoai):
    evoai.fail("stream_error", on="POST /v1/chat", after_frames=1, times=1)

    with pytest.raises(EvoAIError, match="internal_error"):
        asyncio.run(read_stream(evoai, []))


def test_a_letter_split_between_chunks_is_put_together(evoai):
    evoai.fail("stream_split", on="POST /v1/chat", times=1)
    pieces = []

    asyncio.run(read_stream(evoai, pieces))

    assert "".join(pieces) == "Возврат занимает 3 дня."


def test_a_slow_reply_does_not_block_the_next(evoai):
    evoai.reply("Да.")

    async def scenario():
        async with AsyncEvoAIClient(evoai.url, evoai.agent_key) as client:
            with evoai.hold(on="POST /v1/chat", times=1):
                slow = asyncio.create_task(client.ask("anna", "Вы здесь?"))
                await evoai.async_wait_for("POST /v1/chat", json={"user": "anna"})
                assert await client.ask("boris", "Вы здесь?") == "Да."
                assert not slow.done()
            assert await slow == "Да."

    asyncio.run(scenario())


def test_comment_lines_are_passed_over(evoai):
    evoai.vary("comment_lines")
    pieces = []

    asyncio.run(read_stream(evoai, pieces))

    assert "".join(pieces) == "Возврат занимает 3 дня."
