"""EvoAI, as shared code knows it."""

from mockserver.definition import Command, Definition

DEFINITION = Definition(
    name="evoai",
    title="EvoAI",
    port=8081,
    summary="The fake EvoAI: `url`, `agent_key`, `kb_key`, faults and assertions.",
    base_path="/v1",
    options={
        "contract": "the vendor's Swagger 2.0 or OpenAPI 3.x file, to serve EvoAI by",
        "bindings": "corrections to that file's bindings; `mockserver adopt` writes them",
    },
    commands={
        "adoption.adopt": Command(
            "write the bindings for a vendor's EvoAI contract, and report what has moved from ours",
            "vendor.yaml --events stream.txt --output bindings.yaml",
        )
    },
)
