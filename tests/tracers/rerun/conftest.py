import pytest
from langchain_openai import ChatOpenAI
from support.openai_mock import openai_mock

from tracetui import Tracer


@pytest.fixture
def server():
    with openai_mock() as server:
        yield server


@pytest.fixture
def chat(server):
    return lambda **options: ChatOpenAI(
        model="gpt-4o-mini", base_url=server.url, api_key="none", max_retries=0, **options
    )


@pytest.fixture
def effects():
    """What the tools have really done, since the recording."""
    return []


@pytest.fixture
def record(path, server, effects):
    def record(program, **options):
        with Tracer(path, **options):
            result = program()
        server.posted.clear()
        effects.clear()
        return result

    return record
