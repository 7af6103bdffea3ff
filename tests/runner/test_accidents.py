"""Which errors in a command's output are a client's accidents."""

import subprocess
import sys

import pytest

from mockserver.runner.accidents import accidents_in
from tests.runner.test_node import tool
from tests.sidecar.programs import program

CLIENT = """
export async function careless(reply) { return reply.items.length; }
export async function parses() { return new Response("<html>\\n").json(); }
export async function wraps() {
  try { await parses(); } catch (cause) { throw new Error("mine", { cause }); }
}
export async function throws() { throw new TypeError("mine"); }
export async function fetches() { throw Object.assign(Error("fetch failed"), { name: "TypeError" }); }
"""
TESTS = """
import * as client from "./client.mjs";
const { test } = await import(process.env.VITEST ? "vitest" : "node:test");
for (const name of Object.keys(client)) test(name, async () => void (await client[name]({})));
test("its own", () => undefined.id);
"""
PANIC = """
--- FAIL: TestFind (0.00s)
panic: {message} [recovered, repanicked]

goroutine 19 [running]:
testing.tRunner.func1()
\t/usr/lib/go/src/testing/testing.go:1977 +0x349
panic({{0x754020?, 0xa9fa80?}})
\t/usr/lib/go/src/runtime/panic.go:860 +0x13a
example.com/evo.(*Client).Find(0x164c18fd6488?)
\t{file}:3 +0x28
testing.tRunner(0x164c18fd6488, 0x7d7b48)
\t/usr/lib/go/src/testing/testing.go:2036 +0xea
"""


def found_in(output, root):
    errors = [each.error for each in accidents_in(output, root)]
    return sorted((each.summary.partition(":")[0], each.place and each.place[:3]) for each in errors)


def output_of(words, folder):
    return subprocess.run(words, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout


@pytest.mark.parametrize("reporter", ["tap", "spec", "vitest"])
def test_javascript(tmp_path, reporter):
    (tmp_path / "client.mjs").write_text(CLIENT)
    (tmp_path / "client.test.mjs").write_text(TESTS)
    words = (
        [tool("vitest"), "run"] if reporter == "vitest" else [program("node"), f"--test-reporter={reporter}", "--test"]
    )
    found = found_in(output_of(words, tmp_path), tmp_path)
    assert found == [("SyntaxError", None), ("TypeError", ("client.mjs", 2, "Module.careless"))]


@pytest.mark.parametrize(
    ("message", "file", "count"),
    [
        ("runtime error: index out of range [0] with length 0", "client.go", 1),
        ("interface conversion: interface {} is nil, not string", "client.go", 1),
        ("runtime error: invalid memory address or nil pointer dereference", "client_test.go", 0),
        ("evoai: 503", "client.go", 0),
    ],
)
def test_go(tmp_path, message, file, count):
    output = PANIC.format(message=message, file=tmp_path / file)
    assert found_in(output, tmp_path) == [("panic", ("client.go", 3, "evo.(*Client).Find"))] * count


@pytest.mark.parametrize(
    ("code", "count"),
    [
        ("{}['items']", 1),
        ("raise KeyError('mine')", 0),
        ("try:\n    {}['items']\nexcept KeyError as error:\n    raise RuntimeError from error", 0),
    ],
)
def test_python(tmp_path, code, count):
    (tmp_path / "client.py").write_text(code)
    output = output_of([sys.executable, "-S", tmp_path / "client.py"], tmp_path)
    assert found_in(output, tmp_path) == [("KeyError", ("client.py", 1, "<module>"))] * count
