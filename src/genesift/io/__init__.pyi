from ._read import read as read
from ._write import write as write
from .results import read_table as read_table
from .results import write_table as write_table
