"""One module for each command, which defines `command`. It returns the exit code."""
