"""All the catalog's queries, over one connection."""

from collections.abc import Collection

import sqlalchemy as sa

from citewell.core.query import Scope
from citewell.store.accounts import AccountRows
from citewell.store.actions import ApprovalRows, OperationRows
from citewell.store.activity import ActivityRows
from citewell.store.audit import AuditRows
from citewell.store.backlog import BacklogRows
from citewell.store.budgets import BudgetRows
from citewell.store.builds import BuildRows
from citewell.store.connections import ConnectionRows
from citewell.store.conversations import ConversationRows
from citewell.store.databases import DatabaseRows
from citewell.store.documents import DocumentRows
from citewell.store.erasing import ErasingRows
from citewell.store.feedback import CaseRows, FeedbackRows
from citewell.store.handoffs import HandoffRows
from citewell.store.keys import KeyRows
from citewell.store.leases import LeaseRows
from citewell.store.lessons import LessonRows
from citewell.store.marks import MarkRows
from citewell.store.model_traces import ModelTraceRows
from citewell.store.oversight import OversightRows
from citewell.store.passages import PassageRows
from citewell.store.plans import PlanRows
from citewell.store.playbooks import PlaybookRows
from citewell.store.preferences import PreferenceRows
from citewell.store.reports import DestinationRows, ReportRows, TemplateRows
from citewell.store.retention import RetentionRows
from citewell.store.runs import RunRows
from citewell.store.sessions import SessionRows
from citewell.store.spending import SpendingRows
from citewell.store.tables import TableRows
from citewell.store.traces import TraceRows
from citewell.store.usage import UsageRows
from citewell.store.user_preferences import UserPreferenceRows
from citewell.store.versions import VersionRows
from citewell.store.vocabulary import VocabularyRows


class Transaction:
    """The catalog's tables as of one moment."""

    def __init__(self, connection: sa.Connection) -> None:
        self.accounts = AccountRows(connection)
        self.documents = DocumentRows(connection)
        self.versions = VersionRows(connection)
        self.builds = BuildRows(connection)
        self.passages = PassageRows(connection)
        self.vocabulary = VocabularyRows(connection)
        self.marks = MarkRows(connection)
        self.runs = RunRows(connection)
        self.traces = TraceRows(connection)
        self.conversations = ConversationRows(connection)
        self.oversight = OversightRows(connection)
        self.spending = SpendingRows(connection)
        self.budgets = BudgetRows(connection)
        self.approvals = ApprovalRows(connection)
        self.operations = OperationRows(connection)
        self.audit = AuditRows(connection)
        self.reports = ReportRows(connection)
        self.templates = TemplateRows(connection)
        self.destinations = DestinationRows(connection)
        self.tables = TableRows(connection)
        self.databases = DatabaseRows(connection)
        self.sessions = SessionRows(connection)
        self.activity = ActivityRows(connection)
        self.feedback = FeedbackRows(connection)
        self.cases = CaseRows(connection)
        self.preferences = PreferenceRows(connection)
        self.keys = KeyRows(connection)
        self.leases = LeaseRows(connection)
        self.backlog = BacklogRows(connection)
        self.usage = UsageRows(connection)
        self.model_traces = ModelTraceRows(connection)
        self.erasing = ErasingRows(connection)
        self.retention = RetentionRows(connection)
        self.plans = PlanRows(connection)
        self.playbooks = PlaybookRows(connection)
        self.lessons = LessonRows(connection)
        self.user_preferences = UserPreferenceRows(connection)
        self.connections = ConnectionRows(connection)
        self.handoffs = HandoffRows(connection)

    def may_prompt(self, scope: Scope, sources: Collection[tuple[str, int]]) -> bool:
        """Whether what was made from these may be put before a model."""
        return self.versions.all_readable(scope, sources) and not self.lessons.quarantined(sources)
