"""Models, profiles and their files."""
