"""Control operations, written once, with an HTTP face and Python handles."""
