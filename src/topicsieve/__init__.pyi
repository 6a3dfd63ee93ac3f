from . import datasets as datasets
from . import regularizers as regularizers
from . import scores as scores
from .analysis.analysis import Analysis as Analysis
from .analysis.labelling import Labelling as Labelling
from .analysis.large import LargeAnalysis as LargeAnalysis
from .corpus import Corpus as Corpus
from .corpus import TextPipeline as TextPipeline
from .corpus.store import StoredCorpus as StoredCorpus
from .correlations.word_correlations import WordCorrelations as WordCorrelations
from .curation.curated_model import CuratedModel as CuratedModel
from .engine.cluster import ClusterCorpus as ClusterCorpus
from .errors import InputError as InputError
from .errors import TopicSieveWarning as TopicSieveWarning
from .loading import load as load
from .models.artm import ARTM as ARTM
from .models.classifier import TopicClassifier as TopicClassifier
from .models.disclda import DiscLDA as DiscLDA
from .models.lda import LDA as LDA
from .models.topic_model import TopicModel as TopicModel
from .models.topic_svm import TopicSVM as TopicSVM
from .report.capacity_plot import plot_capacities as plot_capacities
from .studies import match_topics as match_topics
from .studies import stability as stability
from .studies import sweep as sweep
from .studies import topic_similarity as topic_similarity

__version__: str
