"""Readers of graphs: RDF, triples, KGTK, Wikidata and Freebase."""
