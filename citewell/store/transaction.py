"""All the catalog's queries, over one connection."""

from collections.abc import Collection

import sqlalchemy as sa

from citewell.core.query import Scope
from citewell.core.sources import SourceRef
from citewell.store.encryption import Cipher
from citewell.store.queries.accounts import AccountRows, KeyRows, ProfileRows, SessionRows, UserPreferenceRows
from citewell.store.queries.activity import ActivityRows, BacklogRows
from citewell.store.queries.approvals import ApprovalRows, OperationRows
from citewell.store.queries.audit import AuditRows
from citewell.store.queries.builds import BuildRows
from citewell.store.queries.connectors import ConnectorItemRows, ConnectorRows, SourceMemberRows
from citewell.store.queries.conversations import ConversationRows
from citewell.store.queries.documents import DocumentRows
from citewell.store.queries.erasure import ErasingRows
from citewell.store.queries.installation import InstructionRows, MarkRows, PreferenceRows
from citewell.store.queries.integrations import ConnectionRows, HandoffRows
from citewell.store.queries.learning import LessonRows, PlaybookRows
from citewell.store.queries.passages import PassageRows
from citewell.store.queries.reports import DestinationRows, ReportRows, TemplateRows
from citewell.store.queries.retention import RetentionRows
from citewell.store.queries.review import CaseRows, FeedbackRows, OversightRows, ReviewRows
from citewell.store.queries.runs import BudgetRows, LeaseRows, PlanRows, RunRows
from citewell.store.queries.schedules import ScheduleRows
from citewell.store.queries.scim import ScimRows
from citewell.store.queries.secrets import SecretRows
from citewell.store.queries.sends import SendRows
from citewell.store.queries.sql_sources import DatabaseRows, TableRows
from citewell.store.queries.traces import ModelTraceRows, TraceRows
from citewell.store.queries.usage import SpendingRows, UsageRows
from citewell.store.queries.versions import VersionRows
from citewell.store.queries.vocabulary import VocabularyRows


class Transaction:
    """The catalog's tables as of one moment."""

    def __init__(self, connection: sa.Connection, cipher: Cipher) -> None:
        self.accounts = AccountRows(connection)
        self.scim = ScimRows(connection)
        self.profiles = ProfileRows(connection)
        self.instructions = InstructionRows(connection)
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
        self.sends = SendRows(connection)
        self.schedules = ScheduleRows(connection)
        self.templates = TemplateRows(connection)
        self.destinations = DestinationRows(connection, cipher)
        self.tables = TableRows(connection)
        self.databases = DatabaseRows(connection, cipher)
        self.sessions = SessionRows(connection)
        self.activity = ActivityRows(connection)
        self.feedback = FeedbackRows(connection)
        self.reviews = ReviewRows(connection)
        self.cases = CaseRows(connection)
        self.preferences = PreferenceRows(connection, cipher)
        self.secrets = SecretRows(connection, cipher)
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
        self.connections = ConnectionRows(connection, cipher)
        self.connectors = ConnectorRows(connection, cipher)
        self.connector_items = ConnectorItemRows(connection)
        self.source_members = SourceMemberRows(connection)
        self.handoffs = HandoffRows(connection)

    def may_prompt(self, scope: Scope, sources: Collection[SourceRef]) -> bool:
        """Whether what was made from these may be put before a model."""
        return self.versions.all_readable(scope, sources) and not self.lessons.quarantined(sources)
