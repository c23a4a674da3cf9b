"""Metrics, significance, the audit, plots and reports."""
