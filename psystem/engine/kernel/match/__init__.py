"""Find instances. Nothing here changes the configuration."""
