"""Settings, from arguments, `CITEWELL_*` variables or `citewell.toml`, in that order."""

import difflib
import os
import tomllib
from pathlib import Path
from typing import Any, Literal

import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from citewell.core.errors import InvalidInput

FILE = Path("citewell.toml")
_AGES = 100_000
_SERVER = r"^https?://([^/\s@]+@)?([\w.-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?(/\S*)?$"
OFF = "none"
"""The model name that switches a stage off."""
UNSHARED = dict.fromkeys(("database_url", "index_url", "redis_url", "files_url"))
"""The settings of a throw-away data folder, which must not reach the installation's own stores."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CITEWELL_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("citewell"), description="The data folder.")
    admin_key: SecretStr | None = Field(
        None, description="The key of the default tenant's admin. If unset, the first `serve` makes one."
    )
    secret_key: SecretStr | None = Field(
        None, min_length=32, description="What stored secrets are encrypted with. If unset, one is made."
    )
    session_days: float = Field(14.0, gt=0, le=400, description="How long a browser stays signed in.")
    embedding_model: str = Field(
        "intfloat/e5-small-v2",
        description="A sentence-transformers model, by hub name or folder. `none` searches by keywords alone.",
    )
    multilingual_embedding_model: str = Field(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        description="The embedder for a language that the first does not know. Loaded on first use. Or `none`.",
    )
    embedding_url: str | None = Field(
        None, pattern=_SERVER, description="An OpenAI-compatible server that has the embedding model."
    )
    embedding_api_key: SecretStr | None = Field(None, description="The key for that server.")
    embedding_query_prefix: str | None = Field(None, description="What the model expects before a question.")
    embedding_passage_prefix: str | None = Field(None, description="What it expects before a passage.")
    rerank_url: str | None = Field(None, pattern=_SERVER, description="A server with `/rerank` that has the reranker.")
    rerank_api_key: SecretStr | None = Field(None, description="The key for that server.")
    rerank_model: str = Field(
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        description="A cross-encoder, by hub name or folder. `none` keeps the fused order.",
    )
    multilingual_rerank_model: str = Field(
        "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
        description="The cross-encoder for a language that the first does not know. Loaded on first use.",
    )
    reader_model: str = Field(
        "deepset/tinyroberta-squad2",
        description="An extractive model that finds the answer in a passage, or says that it has none. Or `none`.",
    )
    check_model: str = Field(
        "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
        description="An entailment model that checks written sentences against their evidence. Or `none`.",
    )
    multilingual_check_model: str = Field(
        "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
        description="The entailment model for a script that the first does not read. Loaded on first use.",
    )
    llm_url: str | None = Field(None, description="An OpenAI-compatible server, such as `http://localhost:11434/v1`.")
    llm_model: str | None = Field(
        None, description="The chat model that writes answers: its name there, `anthropic:NAME` or `google:NAME`."
    )
    llm_api_key: SecretStr | None = Field(None, description="The key for that server or provider.")
    light_llm_model: str | None = Field(None, description="A second model: the fallback, and the chooser of playbooks.")
    light_llm_url: str | None = Field(None, description="Its server, if that is another.")
    light_llm_api_key: SecretStr | None = Field(None, description="Its key, if that is another.")
    vision_llm_model: str | None = Field(None, description="A model that sees pictures. It describes figures.")
    vision_llm_url: str | None = Field(None, description="Its server, if that is another.")
    vision_llm_api_key: SecretStr | None = Field(None, description="Its key, if that is another.")
    llm_window: int | None = Field(
        None, ge=2_048, description="The tokens that a chat model holds. By default its server or its maker says."
    )
    llm_timeout: float = Field(45.0, gt=0, description="Seconds that a chat model may stay silent.")
    llm_deadline: float = Field(120.0, gt=0, description="Seconds for all the attempts at one step of an answer.")
    llm_daily_tokens: int | None = Field(None, ge=0, description="The tokens a day after which a model is passed over.")
    llm_daily_dollars: float | None = Field(
        None, ge=0, description="The cost a day after which a model is passed over, for models with a known price."
    )
    llm_tools: Literal["auto", "native", "json"] = Field(
        "auto", description="How a model calls tools: natively, as JSON held to a schema, or as its server allows."
    )
    agent_steps: int = Field(12, ge=2, description="How often a run may ask the model what comes next.")
    agent_tool_calls: int = Field(24, ge=1, description="The tool calls of one run.")
    agent_tokens: int = Field(400_000, ge=1, description="The model tokens of one run.")
    agent_dollars: float = Field(1.0, gt=0, description="The cost of one run, for models with a known price.")
    agent_seconds: float = Field(900.0, gt=0, description="The time that one run may spend on models and tools.")
    tool_timeout: float = Field(30.0, gt=0, description="Seconds that one tool call may take.")
    tool_policy: str = Field("", description="Levels of tools, between commas: `send_report=admin, sql=forbid`.")
    own_tools: str = Field("", description="A program's own tools, as `module:name`, between commas.")
    approval_hours: float = Field(24.0, gt=0, description="How long an approval can be given and used.")
    task_days: float = Field(7.0, gt=0, le=_AGES, description="How long a task or a handoff waits for a person.")
    fresh_seconds: float = Field(
        300.0, ge=0, description="After a longer wait, a task reads again what databases and tools gave."
    )
    lesson_days: float = Field(90.0, gt=0, description="The time in which an unconfirmed lesson loses half its weight.")
    report_days: float = Field(30.0, gt=0, description="How long a report is kept.")
    event_days: float = Field(30.0, gt=0, description="How long an ended run's events can be replayed.")
    smtp_url: SecretStr | None = Field(
        None, description="The mail server: `smtp://user:password@host:587` or `smtps://`."
    )
    smtp_from: str = Field("citewell@localhost", description="The sender of e-mail.")
    smtp_ca_file: Path | None = Field(None, description="A certificate authority to trust for the mail server.")
    smtp_oauth_url: str | None = Field(None, pattern=_SERVER, description="The token endpoint, to sign in with OAuth.")
    smtp_oauth_client_id: str | None = Field(None, description="The application that may send mail.")
    smtp_oauth_client_secret: SecretStr | None = Field(None, description="Its secret.")
    smtp_oauth_scope: str = Field("https://outlook.office365.com/.default", description="What its token is for.")
    sql_timeout: float = Field(15.0, gt=0, description="Seconds that one SQL query may run.")
    sql_memory_mb: int = Field(1_500, ge=200, description="The memory that a query's process may use.")
    model_cache: Path = Field(
        default_factory=lambda: platformdirs.user_cache_path("citewell") / "models",
        description="Where exported models are kept.",
    )
    device: str = Field(
        "auto", description="`cpu` for int8 ONNX, a torch device such as `cuda`, or `auto` for a GPU if there is one."
    )
    profile: Literal["fast", "balanced", "best"] = Field(
        "balanced", description="How much the models read for each question: `fast`, `balanced` or `best`."
    )
    glossaries: str = Field("finance", description="The built-in glossaries in use, between commas, or `none`.")
    rerank_timeout: float = Field(10.0, gt=0, description="Seconds after which the fused order is used instead.")
    context_tokens: int = Field(16_000, ge=600, description="The most evidence that a question starts with.")
    abstain_below: float = Field(
        0.0001, ge=0, lt=1, description="The reranker score, from 0 to 1, under which a passage is never quoted."
    )
    answer_timeout: float = Field(60.0, gt=0, description="Seconds that `POST /v1/answers` waits for its run.")
    compact_minutes: float = Field(60.0, gt=0, description="How often deleted documents' bytes are removed.")
    max_file_mb: int = Field(500, ge=1, description="The largest file accepted, in millions of bytes.")
    disk_reserve_mb: int | None = Field(
        None, ge=40, description="The free space that uploads leave: by default a tenth of the disk, from 40 to 500."
    )
    parse_timeout: float = Field(
        600.0, gt=0, description="Seconds that a parser may spend on one file, or on one batch of a PDF's pages."
    )
    parse_memory_mb: int = Field(4_000, ge=1, description="The memory that a parser's process may use.")

    database_url: SecretStr | None = Field(None, description="PostgreSQL, for the catalog and the queue of runs.")
    database_connections: int = Field(20, ge=4, description="The most that one process opens for its queries.")
    index_url: SecretStr | None = Field(
        None, description="A Qdrant server, or PostgreSQL with pgvector. With `DATABASE_URL`, by default that."
    )
    index_api_key: SecretStr | None = Field(None, description="The Qdrant server's key.")
    redis_url: SecretStr | None = Field(None, description="Redis, for the answer cache, request limits and wake-ups.")
    files_url: SecretStr | None = Field(None, description="A shared folder or an fsspec URL, for the originals.")
    lease_seconds: float = Field(15.0, ge=2, description="How long a silent process keeps the runs that it holds.")
    drain_seconds: float = Field(20.0, ge=0, description="How long work under way may go on after SIGTERM.")

    public_url: str | None = Field(None, pattern=r"^https?://[^/]+/?$", description="The address that people open.")
    oidc_issuer: str | None = Field(None, pattern=r"^https?://", description="The OpenID Connect provider.")
    oidc_client_id: str | None = Field(None, description="Citewell's client id there.")
    oidc_client_secret: SecretStr | None = Field(None, description="Its secret, unless it is a public client.")
    oidc_audience: str | None = Field(None, description="What a bearer token is for. By default, the client id.")
    oidc_scopes: str = Field("openid profile email", description="What sign-on asks the provider for.")
    oidc_name_claim: str = Field("email", description="The claim that names a user.")
    oidc_groups_claim: str = Field("groups", description="The claim with their groups, such as `realm_access.roles`.")
    oidc_profile_claims: str = Field(
        "name", description="The claims that fill a user's profile, such as `name, country=address.country`."
    )
    oidc_admin_group: str | None = Field(None, description="The group whose members are admins.")
    oidc_required_claim: str | None = Field(
        None, pattern=r"^[^=]+=.+", description="What everyone must have, such as `groups=staff` or `hd=example.com`."
    )
    oidc_subject_claim: str = Field("sub", description="The claim that is the same in all of a person's tokens.")
    oidc_directory_id_claim: str = Field("oid", description="The claim with their id in the company's directory.")
    oidc_trust_email: bool = Field(False, description="Whether the provider's addresses all count as verified.")
    oidc_mcp_scopes: str | None = Field(None, description="What an MCP client asks for. By default, as sign-on does.")
    oidc_link: Literal["verified", "always"] = Field(
        "verified", description="When a newcomer is the existing user of their name: with a verified e-mail, or always."
    )
    oidc_key_days: float = Field(90.0, gt=0, le=_AGES, description="The longest life of a signed-on user's key.")
    oidc_session_hours: float = Field(12.0, gt=0, le=9_600, description="How long a sign-on lasts.")
    oidc_tenant_claim: str | None = Field(None, description="The claim that names their tenant, if not the default.")

    slack_bot_token: SecretStr | None = Field(None, description="The Slack app's token, which begins with `xoxb-`.")
    slack_signing_secret: SecretStr | None = Field(None, description="What Slack signs its requests with.")
    slack_tenant: str = Field("default", description="The tenant whose users ask in Slack.")
    slack_api_url: str = Field("https://slack.com/api/", pattern=_SERVER, description="Slack's Web API.")

    user_requests_per_minute: int | None = Field(None, ge=0, description="Each user's HTTP requests.")
    user_concurrent_runs: int | None = Field(None, ge=0, description="Each user's questions and reports under way.")
    user_storage_mb: float | None = Field(None, ge=0, description="The originals that each user has uploaded.")
    user_daily_tokens: int | None = Field(None, ge=0, description="Each user's chat model tokens.")
    user_daily_dollars: float | None = Field(None, ge=0, description="Their cost, for models with a known price.")
    tenant_requests_per_minute: int | None = Field(None, ge=0, description="The same, for each tenant as a whole.")
    tenant_concurrent_runs: int | None = Field(None, ge=0, description="Likewise.")
    tenant_storage_mb: float | None = Field(None, ge=0, description="Likewise.")
    tenant_daily_tokens: int | None = Field(None, ge=0, description="Likewise.")
    tenant_daily_dollars: float | None = Field(None, ge=0, description="Likewise.")

    ingest_queue: int = Field(10_000, ge=1, description="The uploads that may be unfinished.")
    ingest_wait: float = Field(3_600.0, gt=0, description="Seconds that one may wait before new ones are refused.")
    question_queue: int = Field(64, ge=1, description="The questions and reports that may wait to start.")
    question_wait: float = Field(30.0, gt=0, description="Seconds that one may wait before new ones are refused.")
    rerank_queue: int = Field(32, ge=1, description="The searches that one process takes at a time.")
    rerank_wait: float = Field(10.0, gt=0, description="Seconds that a search or answer waits for the reranker.")
    llm_concurrency: int = Field(16, ge=1, description="The calls to chat models that one process makes at once.")
    llm_queue: int = Field(48, ge=1, description="The calls that it takes, those under way included.")
    llm_wait: float = Field(30.0, gt=0, description="Seconds that a call waits for its turn.")

    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "warning", description="Of a server's or worker's log. `info` has a line for each request and run."
    )
    otlp_url: str | None = Field(None, pattern=r"^https?://", description="An OpenTelemetry collector, over HTTP.")
    trace_key: SecretStr | None = Field(
        None, min_length=32, description="What model traces are encrypted with, if not the secret key."
    )
    model_trace_days: float = Field(7.0, ge=0, le=400, description="How long they are kept. 0 keeps none.")
    trace_days: float | None = Field(None, gt=0, le=_AGES, description="How long searches' and answers' traces are.")
    conversation_days: float | None = Field(None, gt=0, le=_AGES, description="The same for an idle conversation.")
    run_days: float | None = Field(None, gt=0, le=_AGES, description="For other ended runs, and settled operations.")
    old_version_days: float | None = Field(None, gt=0, le=_AGES, description="For a version that is out of force.")
    usage_days: float | None = Field(None, gt=0, le=_AGES, description="For the daily counts of use.")
    audit_days: float | None = Field(None, gt=0, le=_AGES, description="For the audit log's entries.")

    def apart(self, home: Path) -> "Settings":
        """The same, for a data folder that is no part of the installation."""
        return self.model_copy(update={"home": home, **UNSHARED})

    def answer_wait(self, *, with_model: bool) -> float:
        """Unless it is set, long enough for a chat model to fail and the quote to be given."""
        stated = "answer_timeout" in self.model_fields_set
        return self.answer_timeout + (self.llm_deadline if not stated and with_model else 0)

    @field_validator("home", "model_cache")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @field_validator("profile", "glossaries", "device", "log_level", mode="before")
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        value = ",".join(map(str, value)) or OFF if isinstance(value, list) else value
        return value.strip().lower() if isinstance(value, str) else value

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        written = tomllib.loads(FILE.read_text(encoding="utf-8-sig")) if FILE.is_file() else {}
        named = {name.lower().removeprefix("citewell_"): value for name, value in written.items()}
        return init_settings, env_settings, InitSettingsSource(settings_cls, named)


def load_settings(**given: Any) -> Settings:
    """The settings in effect, or one message that names the wrong one."""
    try:
        return Settings(**given)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InvalidInput(
            f"{FILE} is not valid TOML: {error}.",
            'Write it in UTF-8, one setting a line: home = "data".',
            "bad_setting",
        ) from None
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0]).upper()
        cause = "there is no such setting" if first["type"] == "extra_forbidden" else first["msg"].lower()
        raise InvalidInput(
            f"The setting {name} is wrong: {cause}.", f"Correct it in CITEWELL_{name} or {FILE}.", "bad_setting"
        ) from None


def unknown_variables() -> dict[str, str | None]:
    """The `CITEWELL_*` variables that nothing reads, each with the setting that it is most like."""
    known = {*map(str.upper, Settings.model_fields), "PDF_PASSWORD", "NEW_DATABASE", "PEER_KEY"}
    given = {
        name: name.upper().removeprefix("CITEWELL_") for name in os.environ if name.upper().startswith("CITEWELL_")
    }
    return {
        name: next((f"CITEWELL_{like}" for like in difflib.get_close_matches(bare, known, 1, 0.8)), None)
        for name, bare in sorted(given.items())
        if bare not in known
    }
