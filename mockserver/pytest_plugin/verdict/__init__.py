"""What counts against a test, and how its report says so."""
