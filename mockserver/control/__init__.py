"""The control port: each operation is written once, for HTTP, the Python handles and the dashboard."""
