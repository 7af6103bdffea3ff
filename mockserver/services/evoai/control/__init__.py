"""EvoAI's control operations."""

from mockserver.services.evoai.control import arranging, reading

operation = arranging.operation | reading.operation
