"""EvoAI under a vendor's own contract: a translation at the edge of the same model and handlers."""
