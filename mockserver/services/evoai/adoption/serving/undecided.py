"""The answer to a request that could be served only by a guess."""

from textwrap import indent

from mockserver.runtime.exchange import Exchange
from mockserver.runtime.report import printable
from mockserver.wire.reply import Refusal, own_error

PASTE_EVENTS = 'paste examples of the events under "events" in the bindings file'


def not_served(exchange: Exchange, code: str, reason: str, lines_to_confirm: str = "") -> Refusal:
    """A 501 that also fails the test."""
    message = printable(reason)
    if lines_to_confirm:
        message += "; if these lines are right, put them in a file and pass it as --evoai-bindings, or in pytest as "
        message += f"mockserver_evoai_bindings:\n{indent(lines_to_confirm, '  ')}"
    exchange.flag(message)
    return Refusal(own_error(501, code, message))
