"""The models of PocketSphinx and SphinxTrain."""
