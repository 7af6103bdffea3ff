"""docs/limits.md gives the numbers that the code has."""

import re
from pkgutil import resolve_name

from mockserver.openapi.references import bundled_contract
from tests.support import ROOT

UNITS = {"KiB": 2**10, "MiB": 2**20, "Mi": 2**20, "GiB": 2**30, "million": 10**6, "hour": 3600, "": 1}
NUMBER = re.compile(rf"(\d[\d,]*)(?: ({'|'.join(filter(None, UNITS))})\b)?")


def constants(module, *names):
    return [resolve_name(f"mockserver.{module}:{name}") for name in names]


def evoai(module, *names):
    return constants(f"services.evoai.{module}", *names)


def jevalan(module, *names):
    return constants(f"services.jevalan.{module}", *names)


def in_the_code():
    """By the page's sections and rows, the numbers of each limit in the order in which the row gives them."""
    one_test = constants("control.recording", "MAX_RECORDED_REQUESTS", "MAX_RECORDED_BYTES")
    [room] = constants("runner.fake", "RECORDING_ROOM")
    [nanoseconds] = jevalan("expressions.evaluator", "MAX_WORK")
    json_values = constants("documents.document", "MAX_JSON_COMMAS")
    yaml_depth = constants("documents.yamltree", "MAX_DEPTH")
    reply_rule = bundled_contract("evoai-fixtures.yaml")["$defs"]["Reply"]
    return {
        "Any port": {
            "A request's headers": constants("wire.protocol", "MAX_HEAD_BYTES"),
            "A message from a WebSocket client": constants("wire.websocket", "MAX_MESSAGE_BYTES"),
        },
        "EvoAI": {
            "A request's body": evoai("handlers.checks", "MAX_BODY_BYTES"),
            "An uploaded file": evoai("model", "MAX_FILE_BYTES"),
            "Levels of nesting in JSON": constants("openapi.inputs", "MAX_JSON_DEPTH"),
            "Values in JSON": constants("openapi.inputs", "MAX_JSON_VALUES"),
            "Values among which every bad field is named": constants(
                "documents.schema", "_MOST_VALUES_FULLY_EXPLAINED"
            ),
            "Query parameters, or form fields": constants("openapi.inputs", "MAX_FIELDS"),
            "A document's chunks": evoai("chunking", "MAX_CHUNKS"),
            "The text of a document's chunks": evoai("chunking", "MAX_CHUNKED_CHARACTERS"),
            "A chunk's position": evoai("model", "MAX_POSITION"),
            "What a chat searches for": evoai("search", "MAX_TERMS", "MAX_QUERY_LENGTH"),
            "Sources of a scripted reply": [reply_rule["properties"]["sources"]["maxItems"]],
        },
        "Jevalan": {
            "A request's body": jevalan("handlers.checks", "MAX_BODY_BYTES"),
            "Levels of nesting in JSON": jevalan("values", "MAX_JSON_DEPTH"),
            "A provider's reply": jevalan("hub.calls", "MAX_PROVIDER_BYTES"),
            "Buffered events": jevalan("events", "BUFFERED_EVENTS"),
            "A flow, signal, capability or schema file": jevalan("folders", "MAX_FILE_BYTES"),
            "An expression": jevalan("expressions.compiled", "MAX_LENGTH"),
            "A flow's questions, with aliases and defaults filled in": jevalan(
                "flows.validation", "MAX_QUESTION_BYTES"
            ),
            "Estimated work of one run, in macros, patterns and backend calls": [nanoseconds / 10**9],
            "Estimated size of a value in an expression": jevalan("expressions.evaluator", "MAX_VALUE_SIZE"),
            "Visits to one node in a run": jevalan("flows.engine", "MAX_VISITS"),
            "What an output's references resolve to": jevalan("flows.references", "MAX_RESOLVED_BYTES"),
            "Applications of a schema that has `$ref` to one value": jevalan("hub.schemas", "MAX_APPLICATIONS"),
            "A forwarded reply": jevalan("backends.forwarding", "MAX_REPLY_BYTES"),
            "The size of buffered events": jevalan("events", "MAX_BUFFERED_BYTES"),
            "Bodies kept for `received`": jevalan("backends.upstreams", "MAX_RECEIVED", "MAX_RECEIVED_BYTES"),
        },
        "Files": {
            "A snapshot that is exported": constants("control.snapshots", "MAX_EXPORTED_BYTES") + json_values,
            "A JSON file, or a snapshot that is imported": constants("documents.document", "MAX_JSON_BYTES")
            + json_values,
            "Any other control request, such as uploaded fixtures": constants(
                "documents.document", "MAX_FILE_BYTES", "MAX_JSON_VALUES"
            ),
            "A YAML file": constants("documents.document", "MAX_FILE_BYTES"),
            "Keys and values in a YAML file": constants("documents.yamltree", "MAX_NODES"),
            "Levels of nesting in YAML": yaml_depth,
            "What YAML aliases expand to": constants(
                "documents.yamltree", "MAX_ALIASED_NODES", "MAX_ALIASED_CHARACTERS"
            ),
            "An existing file that an output replaces": constants("documents.output", "MAX_REPLACED_BYTES"),
        },
        "Recordings": {
            "One test's traffic": one_test,
            "One sandbox's traffic under `mockserver run`": [each * room for each in one_test],
            "Calls that create what one request needs": evoai("conformance.recording", "MAX_PREREQUISITES"),
            "A file that is read": constants("har.reading", "MAX_HAR_BYTES", "MAX_ENTRIES"),
            "Keys that are masked wherever they stand": constants("har.redaction", "MAX_KEYS"),
        },
        "Reruns and real servers": {
            "`mockserver run --jobs`": constants("cli.run", "MAX_JOBS"),
            "The output of a command's rerun": constants("runner.exploring", "OUTPUT_BYTES"),
            "One reply to `replay` or `conform`": constants("conformance.gate", "MAX_REPLY_BYTES", "TIMEOUT_SECONDS"),
            "Pages of a list that the clean-up reads": evoai("conformance.cleaner", "_MOST_PAGES"),
        },
        "A contract": {
            "Its files together": constants("openapi.reading.source", "MAX_CONTRACT_BYTES"),
            "One of its files": constants("openapi.reading.source", "MAX_CONTRACT_VALUES") + yaml_depth,
            "A file whose problems are named by line": constants("openapi.reading.source", "_MOST_BYTES_WITH_LINES"),
            "Operations": constants("openapi.reading.operations", "MAX_OPERATIONS")
            + constants("openapi.reading.graph", "MAX_SCHEMAS"),
            "Schemas that one schema expands to, unless it is recursive": constants(
                "openapi.reading.graph", "MAX_EXPANDED_SCHEMAS"
            ),
            "Schemas that describe one value together, as through `allOf`": constants(
                "openapi.reading.graph", "MAX_PARTS", "MAX_COMPOSITION_DEPTH"
            ),
            "What bindings, sample values and generated requests see of a schema": constants(
                "openapi.views", "MAX_VIEW_DEPTH", "MAX_REPEATS"
            ),
            "Fields of one request or object": evoai("adoption.matching.theirs", "MAX_FIELDS", "MAX_FIELD_DEPTH"),
            "Alternatives of one value in `diff`": constants("openapi.comparison.variants", "MAX_VARIANTS"),
            "Stream events": evoai("adoption.streams", "MAX_EVENTS") + evoai("adoption.saved_streams", "MAX_SHAPES"),
        },
        "A sandbox": {
            "Faults": constants("runtime.faults.armed", "MAX_FAULTS"),
            "Different expected refusals": constants("runtime.verdict", "MAX_EXPECTED_REFUSALS"),
            "Deleted objects whose kind is remembered": constants("runtime.table", "MAX_REMEMBERED_REMOVALS"),
            "Scripted responses to a vendor's operations": evoai("control.arranging", "MAX_SCRIPTS"),
            "Scripted replies": evoai("control.arranging", "MAX_REPLY_RULES"),
            "Scripted answers": jevalan("backends.scripts", "MAX_RULES"),
            "Starting points": constants("control.operations", "MAX_STARTING_POINTS"),
            "Requests in its journal": constants("runtime.journal", "MAX_ENTRIES"),
            "The size of its journal": constants("runtime.journal", "MAX_BYTES"),
            "One body or stream in the journal": constants("runtime.exchange", "MAX_KEPT_BYTES"),
            "Idle time": constants("runtime.sandbox", "IDLE_SECONDS"),
        },
        "The process": {
            "Sandboxes": constants("runtime.sandbox", "MAX_SANDBOXES"),
            "What all sandboxes store, as estimated memory": constants("runtime.table", "MAX_STORED_BYTES"),
            "All journals": constants("runtime.journal", "MAX_BYTES_IN_PROCESS"),
            "Failed tests that the dashboard keeps": constants(
                "control.browsing", "MAX_FAILED_TESTS", "MAX_FAILED_TEST_BYTES"
            ),
            "Log lines that nobody reads": constants("cli.serve", "MAX_WAITING_LINES"),
        },
    }


def on_the_page():
    sections = (ROOT / "docs/limits.md").read_text(encoding="utf-8").split("\n## ")[1:]
    return {
        section.partition("\n")[0]: {
            what: [int(digits.replace(",", "")) * UNITS[unit] for digits, unit in NUMBER.findall(limit)]
            for what, limit in re.findall(r"^\| (.+?) \| (.+?) \|", section, re.MULTILINE)
            if what != "What"
        }
        for section in sections
    }


def test_the_page_and_the_code_agree():
    assert on_the_page() == in_the_code()
