"""Loads networks onto a device, and runs them."""
