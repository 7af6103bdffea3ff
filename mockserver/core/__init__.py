"""What both fakes stand on. Nothing here knows either service."""
