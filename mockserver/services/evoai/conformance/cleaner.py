"""Finds and deletes what a run created in someone's EvoAI, and names the rest."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from mockserver.conformance.client import CALL_ERRORS, Answer, Client, Mismatch
from mockserver.conformance.profile import Cleaner, Fields, Progress
from mockserver.conformance.results import Finding, Result, run_result
from mockserver.conformance.target import CannotCheck
from mockserver.conformance.wire import is_from_gateway
from mockserver.services.evoai.conformance.guard import Created, EvoAIGuard, views_in
from mockserver.services.evoai.conformance.recording import ACCOUNT_WIDE, KNOWLEDGE_KEY
from mockserver.services.evoai.conformance.support import largest_page

_MOST_PAGES = 100
_THROTTLED_TRIES = 20
_THROTTLED_PAUSE_SECONDS = 5


class EvoAICleaner(Cleaner):
    def __init__(self, client: Client, progress: Progress) -> None:
        assert isinstance(client.gate.guard, EvoAIGuard)
        self._client, self._guard, self._progress = client, client.gate.guard, progress
        self._tried: set[Created] = set()
        self._failures: dict[Created, Finding] = {}

    def look_around(self) -> None:
        """What was there before the run is never taken for its own, whatever its name."""
        if "writes" in self._client.target.permissions:
            for kind in ACCOUNT_WIDE:
                with suppress(*CALL_ERRORS):
                    authorization = self._client.bearer(KNOWLEDGE_KEY)
                    self._guard.earlier_ids[kind, authorization] = self._list(kind, authorization)

    def clean_up(self) -> None:
        self._remove([each for each in self._guard.created if each not in self._tried])

    def finish(self) -> None:
        self.clean_up()
        self._remove(self._guard.created)  # a failure may have passed, and a slow server may have caught up

    def result(self) -> Result | None:
        if not self._guard.created:
            return None
        result = run_result("evoai", "clean-up", "What the run created is deleted", [])
        files = []
        for created in self._guard.created:
            name = self._client.gate.mask(f"{created} ({created.id})" if created.id else str(created))
            if created.kind == "file":
                files.append(name if created.id else f"perhaps {name}")
            elif created.id is None:
                reason = "no reply gave its id, and it could not be found"
                result.findings.append(Finding("may remain", f"{name}: {reason}"))
            else:
                failure = self._failures.get(created, Finding("", "the run was interrupted"))
                result.findings.append(failure._replace(check="left behind", message=f"{name}: {failure.message}"))
        if files:
            result.notes.append(f"no route deletes {', '.join(files)}")
        return result

    def _remove(self, objects: list[Created]) -> None:
        """Deletes first what needs no search, in case there is little time."""
        objects = [each for each in objects if each.kind != "file"]
        if objects:
            self._progress(f"deleting what the run created ({len(objects)})")
        for created in sorted(objects, key=lambda each: each.id is None):
            try:
                if created.id is None:
                    self._search(created)
                if created.id is not None:
                    self._delete(created)
            except CALL_ERRORS as error:
                self._failures[created] = self._client.explain("", error)
            self._tried.add(created)

    def _search(self, created: Created) -> None:
        guard, authorization = self._guard, created.authorization
        if created.kind != "conversation":
            listed = self._list(created.kind, authorization)  # the guard sees the pages, and looks for its name
            unknown = listed - guard.own_ids - guard.earlier_ids.get((created.kind, authorization), set())
        elif created.user in guard.own_names:
            # Only the run talks as a user that it made up, but a server may ignore whose list was asked for.
            if self._list(created.kind, authorization, user=guard.invent_id()):
                return
            unknown = self._list(created.kind, authorization, user=created.user) - guard.own_ids
            if unknown:
                created.id = min(unknown)
                guard.own_ids.add(created.id)
        else:
            return
        if created.id is None and created.is_answered and not unknown:  # the request made nothing after all
            guard.created.remove(created)

    def _delete(self, created: Created) -> None:
        kind, authorization = created.kind, created.authorization
        owner: Fields = {} if created.user is None else {"user": created.user}
        answer = self._call(kind, "delete", authorization, {f"{kind.replace(' ', '_')}_id": created.id} | owner)
        if answer.status == 404:  # which a gateway also says when it has lost its route
            is_gone = created.id not in self._list(kind, authorization, **owner)
        else:
            is_gone = 200 <= answer.status < 300 and not is_from_gateway(answer.response)
        if not is_gone:
            raise Mismatch("it could not be deleted")
        if created in self._guard.created:
            self._guard.created.remove(created)

    def _list(self, kind: str, authorization: str, **fields: object) -> set[str]:
        """The ids on all the pages of a list."""
        size = largest_page(self._client, self._operation(kind, "list"))
        paging: Fields = {"limit": size} if size else {}
        ids: set[str] = set()
        for number in range(2, _MOST_PAGES + 2):
            answer = self._call(kind, "list", authorization, fields | paging)
            if answer.status != 200:
                break
            page, count = answer.data, len(ids)
            ids |= {str(each["id"]).lower() for each in views_in(page["items"])}
            if not _has_more(page, len(ids), size):
                return ids
            if len(ids) == count:
                break
            paging |= {"cursor": page["next_cursor"]} if page.get("next_cursor") else {"page": number}
        raise CannotCheck(f"the list of {kind}s could not be read to its end")

    def _call(self, kind: str, action: str, authorization: str, fields: Fields) -> Answer:
        for _ in range(_THROTTLED_TRIES):
            answer = self._client.call(self._operation(kind, action), fields, authorization=authorization)
            if answer.status != 429:
                break
            self._client.gate.interrupts.sleep(_THROTTLED_PAUSE_SECONDS)
        return answer

    def _operation(self, kind: str, action: str) -> str:
        if name := self._guard.counterpart(kind, action):
            return name
        raise CannotCheck(f"the contract has no way to {action} a {kind}")


def _has_more(page: Mapping[str, Any], read: int, size: int | None) -> bool:
    if "has_more" in page:
        return bool(page["has_more"])
    if "total" in page:
        return bool(read < page["total"])
    return size is not None and len(page["items"]) >= size
