"""What each run of a flow decided, and why."""
