"""The manifest from which Slack makes the app."""

from citewell.core.runs import Json

EVENTS_PATH = "/slack/events"
SCOPES = (
    *("app_mentions:read", "im:history", "chat:write", "reactions:write"),
    *("users:read", "users:read.email", "channels:read", "groups:read", "mpim:read"),
)


def manifest(origin: str) -> Json:
    return {
        "display_information": {"name": "Citewell", "description": "Answers from your documents, with citations."},
        "features": {
            "bot_user": {"display_name": "Citewell", "always_online": True},
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
        },
        "oauth_config": {"scopes": {"bot": list(SCOPES)}},
        "settings": {
            "event_subscriptions": {"request_url": origin + EVENTS_PATH, "bot_events": ["app_mention", "message.im"]},
            "interactivity": {"is_enabled": True, "request_url": origin + EVENTS_PATH},
            "org_deploy_enabled": False,
            "socket_mode_enabled": False,
            "token_rotation_enabled": False,
        },
    }
