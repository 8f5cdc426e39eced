"""Measure gender bias in corpora and word vectors, and reduce it.

`__init__.pyi` lists the public names. Each is imported on first use, to keep startup fast.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.remove("__version__")
