"""Enrichers fill one part of a Sample from another."""
