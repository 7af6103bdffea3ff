import argparse
import compileall
import os
import platform
import subprocess
import sys
from importlib import import_module
from pathlib import Path

SECTIONS = {
    "targets": "the figures that have targets, in about five minutes (needs Node); run only when named",
    "suite": "a pytest run through httpx, beside respx",
    "job": "a CI job's whole use of the server",
    "start": "process start to the first 200 from both services",
    "throughput": "warm requests per second and p99 (needs wrk)",
    "chat": "one chat, as the knowledge grows",
    "memory": "memory over a million reads (needs wrk)",
    "inside": "costs inside a pytest process",
    "exploring": "--mockserver-explore on a Django application, against a plain run",
    "wide": "every operation and command, at the usual size and at ten times it",
    "soak": "ten minutes of mixed traffic; run only when named",
}

parser = argparse.ArgumentParser(
    prog="scripts/bench",
    epilog="\n".join(f"{name:<11} {summary}" for name, summary in SECTIONS.items()),
    formatter_class=argparse.RawDescriptionHelpFormatter,
)
parser.add_argument("sections", nargs="*", metavar="SECTION")
parser.add_argument("--peers", action="store_true", help="also WireMock, mountebank and Prism (Java 17, Node 24)")
parser.add_argument("--rounds", type=int, default=5, help="interleaved repetitions, of which the median counts")
parser.add_argument("--minutes", type=float, default=10, help="the length of the soak")
options = parser.parse_args()
if unknown := set(options.sections) - SECTIONS.keys():
    parser.error(f"no section {', '.join(unknown)}")

# As after `pip install`, which compiles a package and parses its contracts, but keeps no editable checkout so.
subprocess.run([sys.executable, "-m", "hatchling", "build", "--hooks-only", "--target", "wheel"], check=True)
compileall.compile_dir(Path(__file__).parent.parent / "mockserver", quiet=1)
print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
for name in options.sections or [name for name in SECTIONS if name not in ("targets", "soak")]:
    print(f"\n## {name}: {SECTIONS[name]}\n", flush=True)
    import_module(f"benchmarks.{name}").run(options)
