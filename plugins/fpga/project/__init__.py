"""Vivado projects: an env's design on a board."""
