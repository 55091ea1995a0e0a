"""Synthetic landscapes with a known truth, one for each paper."""
