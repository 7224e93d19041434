"""The second stage for Freebase, which scores a relation in the light of its pool."""
