"""Cohorts that look clinical: mixed columns, few strong effects, mild departures from Cox, untidy records."""
