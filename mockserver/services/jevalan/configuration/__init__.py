"""The daemon's configuration, its token and its folders."""
