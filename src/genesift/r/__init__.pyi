from ._checks import CheckResult as CheckResult
from ._checks import check_pamr as check_pamr
from ._checks import check_selectors as check_selectors
from ._checks import check_stam as check_stam
from ._convert import to_anndata as to_anndata
from ._convert import to_expression_set as to_expression_set
from ._convert import to_summarized_experiment as to_summarized_experiment
from ._converter import converter as converter
