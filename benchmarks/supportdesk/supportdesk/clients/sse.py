import codecs
import re
from collections.abc import AsyncIterable, AsyncIterator

LINE_END = re.compile(r"\r\n|\r|\n")


async def read_lines(chunks: AsyncIterable[bytes]) -> AsyncIterator[str]:
    decoder = codecs.getincrementaldecoder("utf-8-sig")(errors="replace")
    pending, after_cr = "", False
    async for chunk in chunks:
        text = decoder.decode(chunk)
        if not text:
            continue
        *lines, pending = LINE_END.split(pending + (text.removeprefix("\n") if after_cr else text))
        after_cr = text.endswith("\r")
        for line in lines:
            yield line


async def read_events(chunks: AsyncIterable[bytes]) -> AsyncIterator[tuple[str, str]]:
    """Yield the type and the data of each server-sent event. An unfinished last event is dropped."""
    kind, data = "", []
    async for line in read_lines(chunks):
        if not line:
            if data:
                yield kind or "message", "\n".join(data)
            kind, data = "", []
            continue
        field, _, value = line.partition(":")
        if field == "data":
            data.append(value.removeprefix(" "))
        elif field == "event":
            kind = value.removeprefix(" ")
