"""Numbers and dates by their value, however a file or a question spells them."""

from kbqa.kb.values.columns import Column, read_column
from kbqa.kb.values.quantities import Quantity, find_quantities

__all__ = ["Column", "Quantity", "find_quantities", "read_column"]
