"""The Python handles, and their way to a server."""
