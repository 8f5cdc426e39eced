"""Resource limits, logging, progress bars, signal handling and fork safety."""
