"""Fit-and-predict times of SIC and its peers."""
