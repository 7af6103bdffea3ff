"""What may vary in EvoAI, and what it takes to judge a client of it."""
