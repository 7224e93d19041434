"""Training M-HMN."""
