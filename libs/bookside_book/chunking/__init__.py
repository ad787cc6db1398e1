"""Cutting sections into passages."""
