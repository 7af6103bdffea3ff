"""What a service notes beside its recorded requests. Its hooks are `HOOKS` in `conformance/recording.py`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from mockserver.har.model import Prerequisite
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.world import ServiceState

S = TypeVar("S", bound=ServiceState)
FixturesDocument = Mapping[str, Any]
Export = Callable[[], FixturesDocument]


class Notes(NamedTuple):
    """The fields of a recording's entry that only the service can fill."""

    needs: Sequence[Prerequisite] = ()
    setting: Mapping[str, object] | None = None
    obstacle: str = ""


class RecordingHooks(Generic[S]):
    """Watches one service's state from one reset to the next. As it stands, it notes nothing."""

    def __init__(self, state: S, export: Export, export_project: Export) -> None:
        """`export` gives the state as it is then, and `export_project` the fixtures that all tests share."""
        self.state = state
        self.export = export
        self.export_project = export_project

    def roles(self) -> Mapping[str, str]:
        """For each key that the service accepts, the variable that holds such a key for a real server."""
        return {}

    def before(self, exchange: Exchange) -> Notes:
        """Takes notes once the whole request has come, before it has changed anything."""
        return Notes()

    def after(self, exchange: Exchange) -> None:
        """Takes notes once the reply has ended."""
