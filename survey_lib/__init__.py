"""Ask a few well-chosen survey questions and predict the rest.

The public names are listed in __init__.pyi. Each is imported when it is first used, so that commands start at once.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
