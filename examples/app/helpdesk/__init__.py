"""A help desk on EvoAI and Jevalan. It stands for your application, and knows nothing of mockserver."""
