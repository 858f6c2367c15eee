"""The use cases. Every interface prepares a `Job`, then runs it, waits for it or leaves it running."""
