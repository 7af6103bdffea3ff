"""What a failing test's report says of the fake."""

from mockserver.client.journal import Request
from mockserver.errors import MockServerError
from mockserver.pytest_plugin.running import RunningTest
from mockserver.runtime.report import printable
from mockserver.runtime.verdict import STRICT_KINDS

REQUESTS_SHOWN = 30
BODY_CHARACTERS_SHOWN = 500

Section = tuple[str, str]


def report_sections(test: RunningTest, *, with_problems: bool) -> list[Section]:
    try:
        requests = test.sandbox.journal.latest(REQUESTS_SHOWN)
        problems = test.sandbox.problems() if with_problems and test.sandbox.strict else []
    except MockServerError as error:
        return [("mockserver requests", str(error))]
    sections = []
    if requests:
        earlier = [f"({requests[0].number - 1} earlier)"] if requests[0].number > 1 else []
        sections.append(("mockserver requests", "\n".join([*earlier, *map(_describe, requests)])))
    elif {"mockserver", "mockserver_session"} & set(getattr(test.item, "fixturenames", ())):
        sections.append(("mockserver requests", "none were received"))
    # An arrangement that a failed test never came to says nothing, but a wrong request is often the cause.
    if causes := [each.text for each in problems if each.kind in (*STRICT_KINDS, "crash")]:
        sections.append(("mockserver problems", "\n".join(causes[:REQUESTS_SHOWN])))
    return sections


def _describe(request: Request) -> str:
    lines = [repr(request)]
    if request.detail and request.detail.get("summary"):
        lines.append(printable(request.detail["summary"]))
    is_refused = request.error or (request.status or 0) >= 400
    if is_refused and request.response and (body := request.response.body.strip()):
        ellipsis = "..." if len(body) > BODY_CHARACTERS_SHOWN else ""
        lines.append(printable(body[:BODY_CHARACTERS_SHOWN]) + ellipsis)
    return "\n    ".join(lines)
