"""One function for each operation of the contract."""

from mockserver.evoai.handlers import agent, bases, documents, previous

HANDLERS = agent.operation | bases.operation | documents.operation | previous.operation
