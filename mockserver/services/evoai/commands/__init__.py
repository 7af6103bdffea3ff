"""The subcommands of `mockserver` that belong to EvoAI."""
