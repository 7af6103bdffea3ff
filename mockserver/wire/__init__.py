"""How requests come in and replies go out. Nothing here knows a sandbox."""
