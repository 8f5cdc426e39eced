"""One module per command. Each exposes a Click `command`."""
