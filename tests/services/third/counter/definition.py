from pathlib import Path

from mockserver.definition import Definition

HERE = Path(__file__).parent
DEFINITION = Definition("counter", "Tally", 8083, "A number that only grows.", contracts=HERE, fixtures=HERE / "files")
