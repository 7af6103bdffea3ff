"""CEL, evaluated by the same Rust engine as in the daemon, behind guards that keep it from killing the process."""
