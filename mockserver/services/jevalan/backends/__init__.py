"""What the daemon calls out to: System One backends and hub providers, simulated or forwarded."""
