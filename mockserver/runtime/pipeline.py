"""The path of every request: journal, route, pending work, faults, the service's checks and handler, delivery."""

import copy
import traceback
from collections.abc import Awaitable, Callable
from functools import partial
from typing import cast

from mockserver.runtime.delivery import BreakConnection, Delivery
from mockserver.runtime.exchange import Exchange, Status
from mockserver.runtime.faults.armed import Faults, RequestFaults
from mockserver.runtime.sandbox import HostedSandbox
from mockserver.runtime.service import SomeService
from mockserver.runtime.world import World
from mockserver.unpatched import asyncio
from mockserver.wire.asgi import (
    UNPARSED,
    Drop,
    HungUp,
    NotHttp,
    Scope,
    Wire,
)
from mockserver.wire.reply import Refusal, Reply, encoding_problem, own_error

HUNG_UP = "the client hung up"
_NO_FAULTS = Faults(seed=0)

_this_task = cast(Callable[[], asyncio.Task[None]], asyncio.current_task)  # a request always has one


async def serve(sandbox: HostedSandbox, service: SomeService, wire: Wire, path: bytes | None = None) -> None:
    """Serves one request. `path` is given where the request's own has a sandbox's prefix."""
    world, scope = sandbox.world, wire.scope
    if world.faults.armed and (refusal := world.faults.refusal_of(service.name)):
        refusal.count_strike()
        return wire.drop("refuse")  # it came by a way that has no port to close
    exchange = _exchange_of(scope, service, path or scope["raw_path"], world.clock.now())
    world.journal.enter(exchange)
    task = _track(world, exchange) if wire.is_on_loop() else None
    try:
        if exchange.receiving:
            body = await wire.read_body(int(exchange.headers.get(b"content-length", 0)), service.body_limit(exchange))
            exchange.body, exchange.oversized, exchange.receiving = body or b"", body is None, False
            if world.journal.watchers:
                world.journal.announce(exchange)
        is_ready = not world.faults.armed and service.catch_up(world.states[service.name], exchange)
        reply = _answer(service, world, exchange) if is_ready else None
        if isinstance(reply, Reply) and (sending := _at_once(exchange, reply, wire)):
            await sending
        else:
            if task is None:
                await asyncio.sleep(0)  # moves onto the event loop
                task = _track(world, exchange)
            await _attend(service, world, exchange, reply, wire)
    except (Exception, asyncio.CancelledError) as error:
        _give_up(world, exchange, wire, error)
    finally:
        if task is not None:
            del world.in_flight[task]
        sandbox.finish(world, exchange)


def _at_once(exchange: Exchange, reply: Reply, wire: Wire) -> Awaitable[None] | None:
    """Begins to send a reply, unless some of it must be waited for."""
    if reply.delay or exchange.websocket:
        return None
    frames = reply.stream.take_all() if reply.stream else []
    if frames is None:
        return None
    exchange.record(reply)
    if reply.stream:
        exchange.record_stream(frames)
    if reply.on_close:
        reply.on_close()
    return wire.send_frames(reply, frames, exchange.at) if reply.stream else wire.send_whole(reply, exchange.at)


def _exchange_of(scope: Scope, service: SomeService, path: bytes, now: float) -> Exchange:
    headers = dict(scope["headers"][::-1])
    method = scope.get("method", "GET")
    exchange = Exchange(service.name, service.contract, method, path.decode(), scope["query_string"], headers, now)
    if len(headers) < len(scope["headers"]):
        exchange.all_headers = scope["headers"]
    if scope["type"] == "websocket":
        exchange.websocket = True
    elif b"content-length" in headers or b"transfer-encoding" in headers or UNPARSED in scope:
        exchange.receiving = True
    return exchange


def _track(world: World, exchange: Exchange) -> asyncio.Task[None]:
    """Lets a reset or `disconnect` cancel the request from here on."""
    task = _this_task()
    world.in_flight[task] = exchange
    if world.why_closed:  # while the request waited for its task
        task.cancel(world.why_closed)
    return task


def _give_up(world: World, exchange: Exchange, wire: Wire, error: BaseException) -> None:
    if isinstance(error, NotHttp):
        reason = f"the HTTP cannot be parsed: {error}"
        exchange.receiving = False
        exchange.record(Reply(400, reason=reason))
        exchange.blame(reason)
    elif isinstance(error, BreakConnection):
        _drop(exchange, wire, error.how)
    elif isinstance(error, HungUp | OSError):  # uvicorn raises OSError for a send on a closed WebSocket
        exchange.note(HUNG_UP)
    elif isinstance(error, asyncio.CancelledError):
        _this_task().uncancel()
        exchange.note(str(error))
        if str(error) != HUNG_UP:
            _drop(exchange, wire, "abort")
    else:
        _record_crash(world, exchange)
        _drop(exchange, wire, "abort")


def _drop(exchange: Exchange, wire: Wire, how: Drop) -> None:
    exchange.damage = "dropped" if exchange.status is None else "cut"
    wire.drop(how)


def _answer(service: SomeService, world: World, exchange: Exchange) -> Reply | Awaitable[Reply]:
    try:
        answer = service.respond(world.states[service.name], exchange)
    except Exception as error:
        answer = _reply_to(error, world, exchange)
    if isinstance(answer, Reply) and (answer.error or answer.status >= 400):
        return _judged(service, world, exchange, answer)
    return answer


def _judged(service: SomeService, world: World, exchange: Exchange, refusal: Reply) -> Reply:
    """Blames the client for a refusal that is its mistake. Gives the refusal with its best explanation."""
    cause = encoding_problem(exchange.headers.get(b"content-encoding", b""), exchange.body)
    if cause and refusal.status == 400:
        refusal = copy.copy(refusal)
        refusal.reason = cause
    is_readiness_probe = exchange.method in ("GET", "HEAD") and exchange.path.rstrip("/") in ("", service.base_path)
    if is_readiness_probe and exchange.operation is None:
        exchange.mistake = None
    elif service.is_mistake(world.states[service.name], exchange, refusal):
        reason = refusal.reason or f"it is refused with {refusal.error or refusal.status}"
        exchange.blame(reason, fields=refusal.fields)
    return refusal


def _dry_run(service: SomeService, world: World, exchange: Exchange) -> None:
    """Judges a request that a fault may keep from ever reaching the service."""
    exchange.is_kept_back = True
    try:
        refusal = service.dry_run(world.states[service.name], exchange)
    except Refusal as raised:
        refusal = raised.reply
    if refusal is not None:
        exchange.without_faults = Status(refusal.status, refusal.error)
        _judged(service, world, exchange, refusal)
    elif exchange.operation is not None:
        exchange.without_faults = Status(exchange.operation.status, None)


def _reply_to(error: Exception, world: World, exchange: Exchange) -> Reply:
    if isinstance(error, Refusal):
        return error.reply
    _record_crash(world, exchange)
    return own_error(500, "crash", f"a bug in mockserver: {error!r:.300}")


def _record_crash(world: World, exchange: Exchange) -> None:
    world.verdict.crashed(f"mockserver crashed on {exchange.method} {exchange.path}:\n{traceback.format_exc()}")


async def _attend(
    service: SomeService,
    world: World,
    exchange: Exchange,
    answer: Reply | Awaitable[Reply] | None,
    wire: Wire,
) -> None:
    """Serves a request that may wait, until its client hangs up. Faults apply unless it already has its `answer`."""
    watcher = asyncio.create_task(_cancel_on_hang_up(wire, _this_task()))
    state = world.states[service.name]
    error_reply = partial(service.error_reply, state, exchange)
    faults = RequestFaults(world.faults if answer is None else _NO_FAULTS, exchange, state, error_reply)
    reply = Reply(exchange.operation.status if exchange.operation else 200)  # for a failure that comes before any
    try:
        if answer is None:
            answer = await _answer_under_faults(service, world, exchange, faults)
        if answer is not None:
            reply = answer if isinstance(answer, Reply) else await _awaited(service, world, exchange, answer)
            exchange.without_faults = Status(reply.status, reply.error)
            if reply.delay:
                await asyncio.sleep(reply.delay)
            await faults.wait_out(reply)
        await faults.send(Delivery(exchange, world.journal, wire), reply)
    finally:
        watcher.cancel()
        if reply.on_close:
            reply.on_close()


async def _answer_under_faults(
    service: SomeService, world: World, exchange: Exchange, faults: RequestFaults
) -> Reply | Awaitable[Reply] | None:
    """Gives None if a failure comes before the handler."""
    await _catch_up(service, world, exchange)
    await faults.wait_out(None, on_first=partial(_dry_run, service, world, exchange))
    if faults.failure:
        return None
    await _catch_up(service, world, exchange)  # other requests may have left work while this one waited
    exchange.mistake = None  # and what the dry run met may have come right
    exchange.is_kept_back = False
    with faults.around_handler():
        return _answer(service, world, exchange)


async def _catch_up(service: SomeService, world: World, exchange: Exchange) -> None:
    while not service.catch_up(world.states[service.name], exchange):
        await asyncio.sleep(0)  # lets other sandboxes' requests in


async def _awaited(service: SomeService, world: World, exchange: Exchange, answer: Awaitable[Reply]) -> Reply:
    try:
        reply = await answer
    except Exception as error:
        reply = _reply_to(error, world, exchange)
    return _judged(service, world, exchange, reply) if reply.error or reply.status >= 400 else reply


async def _cancel_on_hang_up(wire: Wire, task: asyncio.Task[None]) -> None:
    await wire.until_hang_up()
    task.cancel(HUNG_UP)
