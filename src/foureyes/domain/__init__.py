"""Findings, plans, policy and the state table. Pure: no I/O and no clock."""
