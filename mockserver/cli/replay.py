"""`mockserver replay`."""

import argparse
from contextlib import ExitStack
from pathlib import Path

from mockserver.conformance.flags import Invocation, add_flags, profiles_of, require_extra, show_progress
from mockserver.conformance.replay.plan import dry_run_lines, require_same_contract
from mockserver.conformance.reports import replay_lines
from mockserver.documents.output import OutputFile
from mockserver.embedded import MockServer
from mockserver.errors import MockServerError
from mockserver.har.model import Recording
from mockserver.har.reading import read_har
from mockserver.har.routing import pages_of
from mockserver.har.writing import HAR_FORMAT, har_text
from mockserver.runtime.report import printable
from mockserver.services import DEFINITIONS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("recording", type=Path, metavar="FILE.har", help="from pytest --mockserver-record, from --save, or a browser's")
    add_flags(parser, profiles_of(DEFINITIONS), service_flags=False)
    for name, definition in DEFINITIONS.items():
        add(
            f"--{name}-fixtures",
            type=Path,
            metavar="FILE",
            help=f"without a URL: {definition.files[f'{name}_fixtures']}",
        )
    add("--save", type=Path, metavar="FILE", help="write what the server said, which may hold the account's data")
    add("--dry-run", action="store_true", help="print the writes and the paid calls, and send nothing")
    add("--wait", type=float, default=120, metavar="SECONDS", help="for indexing or a rate limit (default: 120)")


def run(arguments: argparse.Namespace) -> int:
    _check_usage(arguments)
    profiles = profiles_of(DEFINITIONS)
    invocation, recording = Invocation(arguments, profiles), read_har(arguments.recording)
    replay_profiles = {name: profiles[name].replay(dialect) for name, dialect in invocation.dialects.items()}
    for name, profile in replay_profiles.items():
        require_same_contract(recording, name, profile)
    if recording.source is None and not any(
        pages_of(recording, each.dialect.contract) for each in replay_profiles.values()
    ):
        titles = " or ".join(DEFINITIONS[name].title for name in replay_profiles)
        raise MockServerError(f"{arguments.recording}: none of its requests fits the contract of {titles}")
    if arguments.dry_run:
        print("\n".join(map(printable, dry_run_lines(recording, replay_profiles))))
        return 0

    require_extra("replay", "requests")
    from mockserver.conformance.replay.run import Replay, ReplayOptions, Server, fake_server

    targets, saved = invocation.targets(), arguments.save and OutputFile(arguments.save, HAR_FORMAT)
    servers = [Server(profiles[each.service], replay_profiles[each.service], each) for each in targets]
    replay = Replay(recording, ReplayOptions(invocation.seed, arguments.wait, show_progress, invocation.interrupts))
    with invocation.interrupts.catching_signals(), ExitStack() as saving:
        if saved:
            saving.callback(lambda: _save(saved, replay.live_recording(is_fake=not targets)))
        with ExitStack() as stack:
            if not targets:
                fake = stack.enter_context(invocation.fake(MockServer))
                servers = [
                    fake_server(profiles[name], profile, fake, has_own_fixtures="fixtures" in invocation.files[name])
                    for name, profile in replay_profiles.items()
                ]
            report = replay.run(servers, profiles)
        return invocation.finish(report, replay_lines)


def _check_usage(arguments: argparse.Namespace) -> None:
    if not 0 <= arguments.wait <= 86400:
        raise MockServerError("--wait must lie between 0 and 86400")
    taken = {arguments.recording.resolve(): "the recording"}
    for flag in ("save", "json", "junit"):
        if path := getattr(arguments, flag):
            if path.resolve() in taken:
                raise MockServerError(f"--{flag} would overwrite {taken[path.resolve()]}; name another file")
            taken[path.resolve()] = f"the file of --{flag}"


def _save(file: OutputFile, recording: Recording) -> None:
    """The old file was paid for, so the errors of a server that is down, or of a wrong key, do not replace it."""
    statuses = {entry.reply.status for page in recording.pages for entry in page.entries}
    if file.path.exists():
        statuses = {status for status in statuses if status < 500 and status not in (401, 403, 429)}
    if statuses:
        file.write(har_text(recording))
        show_progress(f"saved {file.path}; it holds no key, but it may hold the account's data, so read it first")
    else:
        show_progress(f"the service answered nothing, so {file.path} was not written")
