"""The fake of the Jevalan daemon."""
