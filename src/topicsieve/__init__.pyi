from . import datasets as datasets
from .errors import InputError as InputError
from .errors import TopicSieveWarning as TopicSieveWarning

__version__: str
