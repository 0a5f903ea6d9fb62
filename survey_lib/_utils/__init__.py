"""Plumbing that knows nothing about surveys."""
