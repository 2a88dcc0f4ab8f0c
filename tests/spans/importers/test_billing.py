"""Who served a call and what it cost reach the span from every tool, and survive our exports."""

import json

import pytest
from support.foreign import otlp, otlp_span, read
from support.logs import tracetui, write

from tracetui.spans import Usage, load

WHEN = {"start_time": "2027-01-02T10:00:00Z", "end_time": "2027-01-02T10:00:01Z"}
USAGE = Usage(100, 5, 20, cache_write=30)
COUNTS = {"input_tokens": 50, "output_tokens": 5}
COUNTS |= {"cache_read_input_tokens": 20, "cache_creation_input_tokens": 30}
REPLY = {"role": "assistant", "content": "Hi", "id": "r1", "model": "m-2"}
REPLY |= {"service_tier": "flex", "usage": COUNTS}
DETAILS = {"input": 50, "output": 5, "input_cache_read": 20, "input_cache_creation": 30}

ATTRIBUTES = {
    "gen_ai": {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "anthropic",
        "gen_ai.request.model": "m",
        "gen_ai.response.model": "m-2",
        "gen_ai.response.id": "r1",
        "openai.request.service_tier": "auto",
        "openai.response.service_tier": "flex",
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 5,
        "gen_ai.usage.cache_read.input_tokens": 20,
        "gen_ai.usage.cache_creation.input_tokens": 30,
        "gen_ai.usage.cost": "0.25",
    },
    "OpenInference": {
        "openinference.span.kind": "LLM",
        "llm.provider": "anthropic",
        "llm.model_name": "m",
        "llm.token_count.prompt": 100,
        "llm.token_count.completion": 5,
        "llm.cost.total": "0.25",
        "llm.output_messages.0.message.content": "Hi",
        "output.value": REPLY,
    },
    "OpenLLMetry": {
        "llm.request.type": "chat",
        "gen_ai.system": "Langchain",
        "traceloop.association.properties.ls_provider": "anthropic",
        "gen_ai.request.model": "m",
        "gen_ai.completion": REPLY,
        "gen_ai.usage.cost": "0.25",
    },
    "Langfuse": {
        "langfuse.observation.type": "generation",
        "langfuse.observation.model.name": "m",
        "langfuse.observation.metadata.ls_provider": '"anthropic"',
        "langfuse.observation.usage_details": DETAILS,
        "langfuse.observation.cost_details": {"input": 0.125, "output": 0.125},
        "langfuse.observation.output": REPLY | {"usage": None},
    },
    "Vercel": {
        "ai.operationId": "ai.generateText.doGenerate",
        "ai.model.provider": "anthropic",
        "ai.model.id": "m",
        "ai.response.model": "m-2",
        "ai.response.id": "r1",
        "ai.usage.inputTokens": 50,
        "ai.usage.outputTokens": 5,
        "ai.response.providerMetadata": {
            "anthropic": {"usage": COUNTS | {"service_tier": "flex"}},
            "gateway": {"cost": "0.25"},
        },
    },
}
LANGSMITH = {"id": "a", "name": "chat", "run_type": "llm", **WHEN}
LANGFUSE = {"id": "a", "traceId": "t", "type": "GENERATION", "startTime": WHEN["start_time"]}
LANGFUSE |= {"endTime": WHEN["end_time"]}
DOCUMENTS = {name: otlp(otlp_span(attributes=each)) for name, each in ATTRIBUTES.items()} | {
    "LangSmith's API": LANGSMITH
    | {"outputs": REPLY, "prompt_tokens": 100, "completion_tokens": 5, "total_cost": "0.25"}
    | {"extra": {"metadata": {"ls_provider": "anthropic", "ls_model_name": "m"}}},
    "Langfuse's API": LANGFUSE
    | {"model": "m", "usageDetails": DETAILS, "calculatedTotalCost": 0.25}
    | {"metadata": {"attributes": ATTRIBUTES["gen_ai"]}},
}


def billing(span):
    names = span.provider, span.model, span.meta["response_model"]
    return (*names, span.service_tier, span.response_id, span.usage, span.cost)


EXPECTED = ("anthropic", "m", "m-2", "flex", "r1", USAGE, 0.25)


@pytest.mark.parametrize("tool", DOCUMENTS)
def test_it_reaches_the_span(path, tool):
    [span] = read(path, DOCUMENTS[tool])
    assert billing(span) == EXPECTED


@pytest.mark.parametrize("form", ["log", "otlp"])
def test_it_survives_an_export(path, tmp_path, form):
    copy = tmp_path / "copy.jsonl"
    tracetui("export", write(path, DOCUMENTS["gen_ai"]), "--format", form, "-o", copy)
    assert billing(load(copy)[0].root) == EXPECTED


def test_a_backend_that_knows_only_the_standard_attributes_gets_it_too(path, tmp_path):
    said = tracetui("export", write(path, DOCUMENTS["gen_ai"]), "--format", "otlp").stdout
    [span] = read(tmp_path / "copy.jsonl", json.loads(said.replace("tracetui.span", "dropped")))
    assert (span.provider, span.model) == ("anthropic", "m-2")
    assert (span.service_tier, span.response_id, span.usage, span.cost) == EXPECTED[3:]


@pytest.mark.parametrize("cost", [0, "0", None, "NaN", -1, "free"])
def test_a_cost_that_is_no_price_stays_unknown(path, cost):
    [span] = read(path, LANGSMITH | {"prompt_tokens": 9, "total_cost": cost})
    assert span.cost is None


TOTAL = {"gen_ai.usage.input_tokens": 900}


@pytest.mark.parametrize(
    "document",
    [
        otlp(otlp_span(attributes=TOTAL | {"gen_ai.operation.name": "invoke_agent"})),
        otlp(otlp_span(attributes=TOTAL | {"gen_ai.operation.name": "embeddings"})),
        LANGSMITH | {"run_type": "chain", "prompt_tokens": 900, "completion_tokens": 0},
        LANGFUSE | {"type": "AGENT", "usageDetails": {"input": 900}},
    ],
)
def test_tokens_on_any_span_break_a_budget(path, document):
    done = tracetui("check", write(path, document), "--max-tokens", 800, "--json")
    assert done.returncode == 1 and '"budget"' in done.stdout
