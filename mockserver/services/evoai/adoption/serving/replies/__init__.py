"""The vendor's replies and streams, drawn from the results of our handlers."""
