"""Choosing the frames to label next."""
