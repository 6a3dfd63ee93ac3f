from . import datasets as datasets
from .corpus import Corpus as Corpus
from .corpus import TextPipeline as TextPipeline
from .errors import InputError as InputError
from .errors import TopicSieveWarning as TopicSieveWarning

__version__: str
from .correlations.word_correlations import WordCorrelations as WordCorrelations
