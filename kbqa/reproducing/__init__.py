"""The experiments of M-HMN's paper: training its variants, measuring them, and the report."""
