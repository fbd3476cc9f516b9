from .compiling import compiled as compiled
from .drift import drift_statistics as drift_statistics, residual_sums as residual_sums
from .family import K2 as K2, PGMPY_K2 as PGMPY_K2, FamilyScores as FamilyScores
from .independence import (
    StratifiedTest as StratifiedTest,
    chi_square as chi_square,
    critical_value as critical_value,
    log_p_value as log_p_value,
    log_rank as log_rank,
)
from .likelihood import (
    Likelihood as Likelihood,
    evaluate as evaluate,
    independent_columns as independent_columns,
    null_information as null_information,
)
from .linear import (
    add_gram as add_gram,
    linear_predictor as linear_predictor,
    products as products,
    symmetric as symmetric,
)
from .lookup import count_below as count_below, put_patients as put_patients
from .pooling import (
    pool as pool,
    pooled_likelihood_ratio as pooled_likelihood_ratio,
    pooled_wald as pooled_wald,
)
from .posterior import draw_coefficients as draw_coefficients, draw_line as draw_line
from .proportions import wilson_interval as wilson_interval
from .ranking import (
    concordance as concordance,
    ordered_concordance as ordered_concordance,
    resampled_concordance as resampled_concordance,
)
from .risk_sets import (
    RiskSets as RiskSets,
    binary_risk_sets as binary_risk_sets,
    risk_order as risk_order,
    survival_risk_sets as survival_risk_sets,
)
from .solver import (
    Fit as Fit,
    Newton as Newton,
    Solver as Solver,
    maximize as maximize,
    without_columns as without_columns,
)
from .strata import group_rows as group_rows, refine as refine
