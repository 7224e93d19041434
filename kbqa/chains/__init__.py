"""M-HMN as a proposer: lookups and chains from something that a question names."""
