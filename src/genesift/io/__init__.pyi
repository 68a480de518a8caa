from ._read import read as read
from ._write import write as write
from .motifs import read_motifs as read_motifs
from .results import read_table as read_table
from .results import write_table as write_table
from .sequences import cut_promoters as cut_promoters
from .sequences import read_promoters as read_promoters
