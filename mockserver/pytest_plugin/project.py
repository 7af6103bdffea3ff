"""One pytest process's server, or its sandbox on a sidecar, with the fixtures that the project names."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import pytest

from mockserver.documents.document import UserDocument
from mockserver.errors import MockServerError
from mockserver.pytest_plugin.failures import UndeclaredInvalidFiles
from mockserver.pytest_plugin.layers import PROJECT
from mockserver.runtime.service import SomeService
from mockserver.sandbox import Sandbox, connect
from mockserver.services import DEFINITIONS
from mockserver.settings import FILE_SETTINGS, PLUGIN_SANDBOX_PREFIX
from mockserver.unpatched import random_hex


class Project:
    def __init__(self, config: pytest.Config, url: str | None) -> None:
        self.notices: list[str] = []
        self._root = config.inipath.parent if config.inipath else config.rootpath
        self._exported: dict[tuple[str, Path], Mapping[str, object]] = {}
        self._checked: set[tuple[str, str]] = set()
        files = {name: self._root / file for name in FILE_SETTINGS if (file := config.getini(f"mockserver_{name}"))}
        fixtures = {name: files[f"{name}_fixtures"] for name in DEFINITIONS if f"{name}_fixtures" in files}
        self._options = {name: file for name, file in files.items() if not name.endswith("_fixtures")}
        self._services: dict[str, SomeService] = {}
        if url is None:
            for name, file in fixtures.items():
                self._require_valid(name, file)
            self.sandbox = self._start_server(config, files)
        else:
            documents = {name: self.document(name, file) for name, file in fixtures.items()}
            token = os.environ.get("MOCKSERVER_CONTROL_TOKEN")
            self._require_same_contract(url, token, self._options)
            self.sandbox = connect(url, token=token).new_sandbox(PLUGIN_SANDBOX_PREFIX + random_hex(8), own_ports=True)
            config.add_cleanup(self._leave_sidecar)
            self.sandbox.use_fixtures(**documents)
            if warnings := self.sandbox.warnings():
                raise UndeclaredInvalidFiles("\n".join([f"in the fixtures that {url} was started with:", *warnings]))
        self.sandbox.save_starting_point(PROJECT)
        self.sandbox.home, self.sandbox.answers_for_new_sandboxes = (self.sandbox.name, PROJECT), True

    def document(self, service: str, source: object) -> Mapping[str, object]:
        """A dict or a file of fixtures, ready to be sent to the server."""
        if isinstance(source, Mapping):
            self._require_valid(service, source)
            return source
        if not isinstance(source, str | os.PathLike):
            raise MockServerError(f"the marker's {service} is {source!r:.40}; expected a dict or a file's path")
        file = self._root / source
        if (service, file) not in self._exported:
            self._require_valid(service, file)
            self._exported[service, file] = self._service(service).export_file(file)
            self.notices += self._service(service).notices
        return self._exported[service, file]

    def _service(self, name: str) -> SomeService:
        """The service by the project's own contract, if it names one, since files may use that contract's names."""
        if name not in self._services:
            self._services[name] = DEFINITIONS[name].part("startup", "create")(self._options, {})
        return self._services[name]

    def _require_valid(self, name: str, source: Path | Mapping[str, object]) -> None:
        service: SomeService = DEFINITIONS[name].part("startup", "create")({}, {})
        if not service.has_warnings or (name, repr(source)) in self._checked:
            return
        if isinstance(source, Path):
            document = UserDocument.read(source, service.fixtures_schema)
        else:
            data = Sandbox.self_contained(name, source)
            document = UserDocument(data, service.fixtures_schema, f"the marker's {name} fixtures")
        if warnings := service.load(document).locate_warnings(document):
            raise UndeclaredInvalidFiles("\n".join(warnings))
        self._checked.add((name, repr(source)))

    def _start_server(self, config: pytest.Config, files: Mapping[str, Path]) -> Sandbox:
        from mockserver.embedded import MockServer

        seed = config.getini("mockserver_seed") or "0"
        if not seed.isdecimal():
            raise MockServerError(f'mockserver_seed is "{seed}"; expected a whole number')
        server = MockServer(seed=int(seed), strict=True, **files)
        config.add_cleanup(server.stop)
        self.notices += server.notices
        return server

    def _require_same_contract(self, url: str, token: str | None, files: Mapping[str, Path]) -> None:
        from mockserver.client.remote import HttpConnection

        sidecar = HttpConnection(url, token)
        for name, definition in DEFINITIONS.items():
            options = [option for option in definition.files if option in files]
            if not options:
                continue
            own = self._service(name)
            self.notices += own.notices
            served = sidecar.call("GET", f"/contracts/{name}")["info"]
            if served.get("x-fingerprint") != own.contract.document["info"].get("x-fingerprint"):
                other = "another contract, or other bindings" if "x-fingerprint" in served else "the bundled contract"
                flags = " and ".join(f"--{name}-{option}" for option in definition.options)
                raise MockServerError(
                    f"the project names {files[options[0]]}, but the sidecar serves {definition.title} by {other}; "
                    f"start it with the same {flags}"
                )

    def _leave_sidecar(self) -> None:
        with suppress(MockServerError):  # one that has gone has already failed the tests that needed it
            self.sandbox.remove()
