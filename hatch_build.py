"""Parses the contracts when the package is built, which would otherwise take a fifth of every start-up."""

import json
import zlib
from pathlib import Path

import yaml
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from yamlcore import CoreLoader


class ParsedContracts(BuildHookInterface):
    def initialize(self, version, build_data):
        contracts = Path(self.root, "contracts")
        folder = contracts / "parsed"
        folder.mkdir(exist_ok=True)
        # Each name holds its source's checksum, so a contract that is edited in a checkout is read afresh.
        sources = contracts.glob("*.yaml")
        wanted = {folder / f"{each.stem}.{zlib.crc32(each.read_bytes()):x}.json": each for each in sources}
        for outdated in set(folder.iterdir()) - wanted.keys():
            outdated.unlink()
        for parsed, source in wanted.items():
            if not parsed.exists():
                draft = parsed.with_suffix(".draft")
                draft.write_text(json.dumps(yaml.load(source.read_bytes(), CoreLoader)), encoding="ascii")
                draft.replace(parsed)
