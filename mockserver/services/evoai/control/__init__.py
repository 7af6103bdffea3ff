"""EvoAI's control operations."""

from mockserver.services.evoai.control import arranging, scripting

operation = arranging.operation | scripting.operation
