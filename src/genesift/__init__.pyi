from . import datasets as datasets
from . import get as get
from . import io as io
from . import pl as pl
from . import pp as pp
from . import r as r
from . import tl as tl
from ._base.errors import GenesiftError as GenesiftError
from ._base.errors import GenesiftWarning as GenesiftWarning
from ._base.errors import InputError as InputError
from .classify.centroids import ShrunkenCentroids as ShrunkenCentroids
from .classify.signature import SignatureClassifier as SignatureClassifier
from .classify.stam import StAM as StAM
from .io import read as read
from .io import write as write
from .io.models import load_model as load_model
from .io.models import save_model as save_model
from .io.ontology import read_ontology as read_ontology
from .ontology import Ontology as Ontology
from .pp._combine import combine as combine
from .report import write_report as write_report
from .selection import GeneSelector as GeneSelector
from .workflows.clusters import run_clusters as run_clusters
from .workflows.standard import run as run

__version__: str
