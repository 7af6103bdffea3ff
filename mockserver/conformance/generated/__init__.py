"""Requests that schemathesis generates from a contract."""
