"""The English that is not learned: words, numbers, dates and units."""
