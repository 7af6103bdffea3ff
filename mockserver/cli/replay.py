"""`mockserver replay`."""

import argparse
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from mockserver.conformance.flags import Invocation, add_flags, profiles_of, require_extra, show_progress
from mockserver.conformance.replay.plan import contract_mismatch, dry_run_lines
from mockserver.conformance.replay.profile import ReplayProfile
from mockserver.conformance.reports import replay_lines
from mockserver.conformance.results import Finding, Report, run_result
from mockserver.documents.output import OutputFile
from mockserver.embedded import MockServer
from mockserver.errors import MockServerError
from mockserver.har.model import Recording, pages_of
from mockserver.har.reading import read_hars
from mockserver.har.writing import HAR_FORMAT, har_text
from mockserver.runtime.report import printable
from mockserver.services import DEFINITIONS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("recordings", type=Path, nargs="+", metavar="PATH", help="a HAR file, ours or another's, or a folder")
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
    if not 0 <= arguments.wait <= 86400:
        raise MockServerError("--wait must lie between 0 and 86400")
    profiles = profiles_of(DEFINITIONS)
    invocation, files = Invocation(arguments, profiles), read_hars(arguments.recordings)
    invocation.require_distinct(files, save=arguments.save)
    replays = {name: profiles[name].replay(dialect) for name, dialect in invocation.dialects.items()}
    recordings = _usable(files, replays)
    if arguments.dry_run:
        print("\n".join(map(printable, dry_run_lines(recordings, replays))))
        return 0

    require_extra("replay", "requests")
    from mockserver.conformance.replay.run import Replay, ReplayOptions, Server, fake_server

    servers = [Server(profiles[target.service], replays[target.service], target) for target in invocation.targets()]
    saved = arguments.save and OutputFile(arguments.save, HAR_FORMAT)
    replay = Replay(recordings, ReplayOptions(invocation.seed, arguments.wait, show_progress, invocation.interrupts))
    with invocation.interrupts.catching_signals():
        with ExitStack() as stack:
            if saved:
                stack.callback(lambda: _save(saved, replay.live_recording(), replay.report))
            if not servers:
                fake = stack.enter_context(invocation.fake(MockServer))
                servers = [
                    fake_server(profiles[name], each, fake, has_own_fixtures="fixtures" in invocation.files[name])
                    for name, each in replays.items()
                ]
            replay.run(servers)
        return invocation.finish(replay.report, replay_lines)


def _usable(files: Mapping[Path, Recording], replays: Mapping[str, ReplayProfile]) -> list[Recording]:
    """A folder may also hold the traffic of other services."""
    usable, titles = [], " or ".join(DEFINITIONS[name].title for name in replays)
    for path, recording in files.items():
        for name, replay in replays.items():
            if problem := contract_mismatch(recording, name, replay):
                raise MockServerError(f"{path}: {problem}")
        if recording.source is not None or any(pages_of(recording, each.dialect.contract) for each in replays.values()):
            usable.append(recording)
        else:
            show_progress(printable(f"{path}: none of its requests fits the contract of {titles}"))
    if not usable:
        raise MockServerError("there is nothing to replay")
    return usable


def _save(file: OutputFile, recording: Recording, report: Report) -> None:
    """The old file was paid for, so what a gateway, a wrong URL or a wrong key gets does not replace it."""
    replies = [entry.reply for page in recording.pages for entry in page.entries]
    if file.path.exists():
        replies = [each for each in replies if each.status < 300 or each.status in (400, 422)]
        replies = [each for each in replies if not each.body.lstrip().startswith(b"<")]
    if not replies:
        show_progress(f"the service answered nothing, so {file.path} was not written")
        return
    try:
        file.write(har_text(recording))
        show_progress(f"saved {file.path}; it holds no key, but it may hold the account's data, so read it first")
    except MockServerError as error:  # the report must still come, since it names what is left in the account
        report.results.append(run_result("mockserver", "saved", "The replies are saved", [Finding("save", str(error))]))
