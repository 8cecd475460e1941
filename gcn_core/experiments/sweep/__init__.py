"""One model at many depths and seeds."""
