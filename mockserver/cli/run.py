"""`mockserver run`."""

import argparse
import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path

from mockserver.cli.flags import add_settings, read_settings
from mockserver.conformance.reports import JUNIT_FORMAT
from mockserver.control.coverage import COVERAGE_FORMAT, CoverageTotals, coverage_rows
from mockserver.documents.output import OutputFile
from mockserver.errors import MockServerError
from mockserver.exploring.accepted import DEFAULT_NAME, AcceptedFile
from mockserver.har.writing import HAR_FORMAT, save_recordings
from mockserver.runner.fake import Fakes
from mockserver.runner.processes import Launcher, Stopped
from mockserver.runner.reports import JSON_FORMAT, Report
from mockserver.runner.variations import VariedResults, read_vary
from mockserver.runtime.report import printable
from mockserver.settings import FILE_SETTINGS

MAX_JOBS = 64

_DATA_SETTINGS = (*FILE_SETTINGS, "snapshot", "seed")
_FORMATS = {"record": HAR_FORMAT, "coverage": COVERAGE_FORMAT, "junit": JUNIT_FORMAT, "json": JSON_FORMAT}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("command", nargs=argparse.REMAINDER, metavar="COMMAND", help="the test command, with its arguments")
    add("--env", action="append", default=[], metavar="NAME=VALUE", help="another variable, such as API={evoai.url}")
    add_settings(parser, _DATA_SETTINGS)
    add("--record", type=Path, metavar="FILE", help="write each sandbox's requests as HAR, to replay or diff")
    met = "print the operations, errors and branches that were met, and write them to FILE as JSON"
    add("--coverage", type=Path, nargs="?", const=True, metavar="FILE", help=met)
    add("--junit", type=Path, metavar="FILE", help="write a JUnit report")
    add("--json", type=Path, metavar="FILE", help="write a JSON report")
    add("--explore", action="store_true", help="if all is well, rerun the command under variations, to find bugs")
    add("--explore-accept", action="store_true", help="explore, and accept every finding")
    add(
        "--findings",
        type=Path,
        default=DEFAULT_NAME,
        metavar="FILE",
        help="of accepted findings (default: %(default)s)",
    )
    add("--jobs", type=int, default=1, metavar="N", help="reruns side by side (default: 1)")
    add("--rerun-seconds", type=float, metavar="N", help="a rerun's deadline (default: 10 more than three runs take)")
    add("--vary", action="append", default=[], metavar="SERVICE.NAME", help="arm a variation, as a finding says")
    parser.usage = "%(prog)s [options] -- COMMAND [ARGUMENT ...]"
    parser.epilog = (
        "The command gets EVOAI_URL, EVOAI_AGENT_KEY, EVOAI_KB_KEY, JEVALAN_URL, JEVALAN_TOKEN and MOCKSERVER_URL. "
        "If it fails, its exit code is ours. Otherwise a problem in a sandbox, or no request at all, gives 1."
    )


def run(arguments: argparse.Namespace) -> int:
    launcher, files = Launcher(_command(arguments)), _output_files(arguments)
    settings, templates = read_settings(arguments, _DATA_SETTINGS), _templates(arguments.env)
    accepted = _accepted_file(arguments)
    results = VariedResults([read_vary(each) for each in arguments.vary], records="record" in files)
    with closing(Fakes(settings, templates)) as fakes, ExitStack() as signals:
        try:
            with fakes.start(results) as variables:
                _say(fakes.notices)
                signals.enter_context(launcher.forwarding_signals())
                began = time.monotonic()
                report = Report(launcher.words, launcher.run(variables), results)
                seconds = arguments.rerun_seconds or 10 + 3 * arguments.jobs * (time.monotonic() - began)
            print(*map(printable, report.lines()), sep="\n", file=sys.stderr)
            if accepted and not report.exit_code:
                from mockserver.runner.exploring import CommandRunner

                runner = CommandRunner(launcher, fakes, arguments.jobs, seconds)
                report.exploration = runner.explore(accepted, _flags_for_data(arguments))
            elif accepted:
                _say(["nothing was explored, since the ordinary run must pass first"])
        except Stopped as error:
            _say([str(error)])
            return error.status
    try:
        _conclude(report, files, arguments)
    except MockServerError as error:
        _say([str(error)])
        return report.status or 2
    return report.exit_code


def _command(arguments: argparse.Namespace) -> list[str]:
    words: list[str] = arguments.command
    if words[:1] == ["--"]:
        words = words[1:]
    elif isinstance(arguments.coverage, Path):  # that may be the command's first word
        words = []
    if not words:
        raise MockServerError("name the command after --, as in: mockserver run -- npm test")
    return words


def _templates(pairs: list[str]) -> dict[str, str]:
    templates: dict[str, str] = {}
    for pair in pairs:
        name, equals, template = pair.partition("=")
        if not equals or name.split() != [name]:
            raise MockServerError(f"--env is {pair!r:.80}; expected NAME=value")
        if name in templates:
            raise MockServerError(f"--env sets {name} twice; remove one")
        templates[name] = template
    return templates


def _accepted_file(arguments: argparse.Namespace) -> AcceptedFile | None:
    """Gives None unless the command is to be explored."""
    if not 1 <= arguments.jobs <= MAX_JOBS:
        raise MockServerError(f"--jobs must lie between 1 and {MAX_JOBS}")
    if arguments.rerun_seconds is not None and not 0 < arguments.rerun_seconds <= 86400:
        raise MockServerError("--rerun-seconds must be above 0, and at most 86400")
    if not (arguments.explore or arguments.explore_accept):
        return None
    if arguments.vary:
        raise MockServerError("--vary reproduces one finding; leave out --explore")
    return AcceptedFile(arguments.findings, is_accepting=arguments.explore_accept)


def _flags_for_data(arguments: argparse.Namespace) -> list[str]:
    """Gives the flags that another run needs, to meet the same data."""
    given = [(name, value) for name in _DATA_SETTINGS if (value := getattr(arguments, name)) is not None]
    given += [("env", each) for each in arguments.env]
    return [word for name, value in given for word in (f"--{name.replace('_', '-')}", str(value))]


def _output_files(arguments: argparse.Namespace) -> dict[str, OutputFile]:
    """Checks each file before anything runs, and gives them by their flags."""
    paths = {flag: path for flag in _FORMATS if isinstance(path := getattr(arguments, flag), Path)}
    flags: dict[Path, str] = {}
    for flag, path in paths.items():
        if (other := flags.setdefault(path.resolve(), flag)) != flag:
            raise MockServerError(f"--{flag} would overwrite the file of --{other}; name another file")
    return {flag: OutputFile(path, _FORMATS[flag]) for flag, path in paths.items()}


def _conclude(report: Report, files: dict[str, OutputFile], arguments: argparse.Namespace) -> None:
    results = report.results
    if report.exploration:
        if arguments.explore_accept:
            report.exploration.accept()
        print(*(line.text for line in report.exploration.lines(verbose=False)), sep="\n")
    if "junit" in files:
        files["junit"].write(report.as_junit())
    if "json" in files:
        files["json"].write(report.as_json())
    if "record" in files:
        recordings = results.recordings()
        _say([save_recordings(files["record"], recordings, "sandbox" if len(recordings) == 1 else "sandboxes")])
        full = [name for name, each in results.sandboxes.items() if each.recorder and each.recorder.is_full]
        _say(f"the sandbox {name} had more traffic than a recording holds, so the rest is left out" for name in full)
    if arguments.coverage:
        totals, rows = CoverageTotals(), coverage_rows(results.coverage, results.services)
        totals.add(rows["operations"], rows["subjects"])
        if "coverage" in files:
            _say(totals.save(files["coverage"]))
        print(*map(printable, totals.lines()), sep="\n")


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        print(f"mockserver: {printable(line)}", file=sys.stderr, flush=True)
