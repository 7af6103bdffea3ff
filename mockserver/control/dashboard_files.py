"""The dashboard's files, which Starlette serves."""

from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles

from mockserver.wire.asgi import Message, Receive, Scope, Send, Wire

_FILES = StaticFiles(directory=Path(__file__).parent / "dashboard", html=True)
_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; frame-ancestors 'none'"),
    (b"cache-control", b"no-cache"),
]


async def send(wire: Wire, path: str) -> bool:
    """Answers with the file at the path, and says whether there is one."""

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        await _FILES({**scope, "path": path.removeprefix("/dashboard")}, receive, send_with_headers)

    try:
        await wire.pass_to(application)
    except HTTPException:
        return False
    return True
