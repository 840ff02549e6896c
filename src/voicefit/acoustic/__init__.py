"""HMM topology, phonetic context and Gaussian mixtures."""
