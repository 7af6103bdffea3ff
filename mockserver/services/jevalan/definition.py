"""Jevalan, as shared code knows it."""

from mockserver.definition import Definition

DEFINITION = Definition(
    name="jevalan",
    title="Jevalan",
    port=8080,
    summary="The fake Jevalan daemon: `url`, `token`, scripted answers, faults and assertions.",
)
