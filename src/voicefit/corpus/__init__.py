"""Audio and transcripts as users keep them."""
