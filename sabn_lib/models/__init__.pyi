from .binarized import Binarized as Binarized
from .hazards import hazard_ratios as hazard_ratios, proportional_hazards as proportional_hazards
from .inference import q_values as q_values
from .ratios import POOLED as POOLED
from .restricted_mean import rmst as rmst
from .risk_model import RiskModel as RiskModel
from .survival_learner import SurvivalLearner as SurvivalLearner
