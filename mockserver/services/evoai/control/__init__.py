"""EvoAI's control operations."""

from mockserver.services.evoai.control import arranging, reading, scripting

operation = arranging.operation | reading.operation | scripting.operation
