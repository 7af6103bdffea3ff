"""Recording a sandbox's traffic, so that it can be replayed."""
