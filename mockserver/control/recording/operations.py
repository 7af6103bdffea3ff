"""Control operations that start and stop a sandbox's recording."""

from collections.abc import Iterator

from mockserver.control.call import ControlCall, Handler
from mockserver.control.operations import baseline_named_by
from mockserver.openapi.handlers import Handlers
from mockserver.runtime.sandbox import HostedSandbox
from mockserver.wire.reply import Refusal, own_error

operation = Handlers[Handler]()


@operation("startRecording")
def start_recording(call: ControlCall) -> None:
    from mockserver.control.recording.tape import Tape

    sandbox, project = call.sandbox, baseline_named_by(call, "project") or call.sandboxes.baseline
    if isinstance(sandbox.recorder, Tape):
        sandbox.recorder.stop("")
    tape = Tape(call.sandboxes.services, project)
    for each in _with_descendants(sandbox):
        each.recorder = tape
        tape.follow(each.world)


@operation("stopRecording")
def stop_recording(call: ControlCall) -> dict[str, object]:
    from mockserver.control.recording.tape import Tape
    from mockserver.har.writing import har_document

    sandbox, tape = call.sandbox, call.sandbox.recorder
    if not isinstance(tape, Tape):
        raise Refusal(own_error(404, "no_recording", "the sandbox is not recording; start a recording first"))
    for each in _with_descendants(sandbox):
        each.recorder = None
    return har_document(tape.stop(call.query.get("title", sandbox.name)))


def _with_descendants(sandbox: HostedSandbox) -> Iterator[HostedSandbox]:
    yield sandbox
    for child in sandbox.children:
        yield from _with_descendants(child)
