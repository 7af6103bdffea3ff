"""What `mockserver conform` knows of Jevalan."""
