"""Bulk tables, clusters and long recordings."""
