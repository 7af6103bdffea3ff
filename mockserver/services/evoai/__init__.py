"""The fake of EvoAI: agents and knowledge bases."""
