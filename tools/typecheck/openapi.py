"""Prints the server's OpenAPI document, without starting a server."""

import json
from unittest.mock import Mock

from citewell.api.application import create_app

print(json.dumps(create_app(Mock()).openapi()))
