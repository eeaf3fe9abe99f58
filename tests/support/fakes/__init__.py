"""Fakes for the real programs to meet: GPUs, servers and a clock that a test controls."""
