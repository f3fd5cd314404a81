"""The official client, as a caller of a test's server."""

import httpx2
import openai


def client_of(caller):
    url, http = f"{caller.base_url}/v1", httpx2.Client(trust_env=False)
    return openai.OpenAI(base_url=url, api_key=caller.key, max_retries=0, http_client=http)


def complete(caller, *said, model="citewell", **options):
    messages = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(said)]
    return client_of(caller).chat.completions.create(model=model, messages=messages, **options)
