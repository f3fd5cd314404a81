"""`Citewell`, the way in for Python programs. Its methods are kept by subject."""

from citewell.app.acting import Acting
from citewell.app.asking import Asking
from citewell.app.documents import Documents
from citewell.app.reporting import Reporting
from citewell.app.tables import Tables


class Citewell(Documents, Asking, Tables, Acting, Reporting):
    """A data folder, open until `close` or the end of a `with` block. It may be shared between threads.

    Keyword arguments are settings, such as `embedding_model`. Every method acts as the default tenant's admin unless
    it is given a `principal`, which is trusted as given.
    """
