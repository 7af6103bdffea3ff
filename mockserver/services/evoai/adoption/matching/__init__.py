"""Decides the bindings: which of a vendor's operations and fields is which of ours."""
