"""The papers' tables, declared as data."""
