"""Adjusting M-HMN and the parser together to a user's own questions."""
