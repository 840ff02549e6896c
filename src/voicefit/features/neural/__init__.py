"""Features from a wav2vec 2.0 encoder (Baevski et al. 2020). Its libraries load only when it first runs."""
