"""The calls that users make, joining the parts below."""
