"""What `mockserver conform` knows of EvoAI."""
