"""The routes that readers and their programs call."""
