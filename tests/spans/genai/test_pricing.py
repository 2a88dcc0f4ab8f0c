"""Prices, checked against genai-prices itself."""

import json
import subprocess
import sys
from datetime import UTC, datetime

import genai_prices
import pytest
from genai_prices.data import providers

from tracetui.spans import load
from tracetui.spans.genai.price_list import find_tariff
from tracetui.spans.genai.pricing import call_price, run_cost
from tracetui.spans.model.usage import Cost, Usage

PLAIN = Usage(100_000, 10_000)
EVERYTHING = Usage(
    900_000,
    50_000,
    cached=200_000,
    reasoning=7_000,
    cache_write=90_000,
    cache_write_1h=30_000,
    input_audio=40_000,
    cached_audio=5_000,
    output_audio=3_000,
    output_image=2_000,
    web_searches=3,
    file_searches=2,
)
NOW = datetime(2026, 12, 15, 8, tzinfo=UTC)
SONNET_ON_BEDROCK = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def micros(when):
    return int(when.timestamp()) * 1_000_000


def listed(usage, model, provider=None, when=NOW, context=None):
    counts = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cached,
        output_reasoning_tokens=usage.reasoning,
        cache_write_tokens=usage.cache_write,
        cache_write_1h_tokens=usage.cache_write_1h,
        input_audio_tokens=usage.input_audio,
        cache_audio_read_tokens=usage.cached_audio,
        output_audio_tokens=usage.output_audio,
        output_image_tokens=usage.output_image,
        web_searches=usage.web_searches,
        storage_searches=usage.file_searches,
    )
    found = genai_prices.calc_price(
        counts, model, provider_id=provider, genai_request_timestamp=when, price_context=context
    )
    return pytest.approx(float(found.total_price), rel=1e-9, abs=1e-12)


def moments(model):
    """Now, and a moment on each side of every change in a model's price."""
    yield NOW
    changes = [
        *(model.prices if isinstance(model.prices, list) else ()),
        *(model.price_variants or ()),
    ]
    for change in {
        repr(each.constraint): each.constraint for each in changes if each.constraint
    }.values():
        if hasattr(change, "start_date"):
            edges = [datetime.combine(change.start_date, datetime.min.time(), UTC)]
        else:
            edges = [datetime.combine(NOW, time) for time in (change.start_time, change.end_time)]
        for edge in edges:
            yield from (edge, datetime.fromtimestamp(edge.timestamp() - 1, UTC))


@pytest.mark.parametrize("provider", providers, ids=lambda provider: provider.id)
def test_every_model_of_the_price_list(provider):
    for model in provider.models:
        if provider.find_model(model.id) is None:  # the list knows it only by other names
            continue
        contexts = {None: None}
        for variant in model.price_variants or ():
            for key in variant.when.keys() & {"service_tier", "processing", "speed"}:
                contexts[variant.when[key]] = {key: variant.when[key]}
        for tier, context in contexts.items():
            tariff = find_tariff([model.id], provider.id, tier)
            for when in moments(model):
                for usage in (PLAIN, EVERYTHING):
                    expected = listed(usage, model.id, provider.id, when, context)
                    assert tariff.price(usage, micros(when)) == expected, (model.id, tier, when)


@pytest.mark.parametrize("read", [0, 199_999, 200_000, 200_001])
def test_a_long_prompt_has_its_own_rates(read):
    usage = Usage(read, 1000)
    assert call_price(usage, "gemini-2.5-pro", time=micros(NOW)) == listed(usage, "gemini-2.5-pro")


@pytest.mark.parametrize(
    ("asked", "answered", "provider", "model", "seller"),
    [
        (SONNET_ON_BEDROCK, None, "amazon_bedrock", SONNET_ON_BEDROCK, "aws"),
        (SONNET_ON_BEDROCK, None, "anthropic-bedrock", SONNET_ON_BEDROCK, "aws"),
        (SONNET_ON_BEDROCK, None, None, SONNET_ON_BEDROCK, "aws"),
        (f"bedrock/converse/{SONNET_ON_BEDROCK}", None, "litellm", SONNET_ON_BEDROCK, "aws"),
        (
            "global.anthropic.claude-sonnet-4-5-20250929-v1:0",
            "claude-sonnet-4-5-20250929",
            "anthropic-bedrock",
            "global.anthropic.claude-sonnet-4-5-20250929-v1:0",
            "aws",
        ),
        (
            f"arn:aws:bedrock:us-east-1:1:inference-profile/{SONNET_ON_BEDROCK}",
            None,
            None,
            SONNET_ON_BEDROCK,
            "aws",
        ),
        ("gpt-4", "gpt-4o-mini-2024-07-18", "azure", "gpt-4o-mini", "azure"),
        ("gpt-4o", None, "azure.ai.openai", "gpt-4o", "azure"),
        (
            "openrouter/anthropic/claude-sonnet-4.5",
            None,
            None,
            "anthropic/claude-sonnet-4.5",
            "openrouter",
        ),
        ("groq/llama-3.3-70b-versatile", None, "litellm", "llama-3.3-70b-versatile", "groq"),
        ("groq/openai/gpt-oss-120b", None, "openai", "openai/gpt-oss-120b", "groq"),
        ("llama-3.3-70b-versatile", None, "groq.chat", "llama-3.3-70b-versatile", "groq"),
        ("models/gemini-2.5-flash", None, "google_genai", "gemini-2.5-flash", "google"),
        ("vertex_ai/gemini-2.5-flash", None, None, "gemini-2.5-flash", "google"),
        ("gpt-4o", None, "az.ai.openai", "gpt-4o", "azure"),
        ("claude-sonnet-4-5", None, "gcp.gen_ai", "claude-sonnet-4-5", "google"),
        ("mistral-large-latest", None, "mistral_ai", "mistral-large-latest", "mistral"),
        ("grok-3", None, "x_ai", "grok-3", "x-ai"),
        ("gpt-4o", None, "our-gateway", "gpt-4o", "openai"),
        ("claude-sonnet-4-5", None, "openai", "claude-sonnet-4-5", "anthropic"),
    ],
)
def test_the_names_that_clients_use(asked, answered, provider, model, seller):
    price = call_price(PLAIN, asked, answered, provider, None, micros(NOW))
    assert price == listed(PLAIN, model, seller)


@pytest.mark.parametrize(
    ("asked", "answered", "provider", "price"),
    [
        ("house-model-7", None, "openai", None),
        ("acme/house-model-7", None, None, None),
        ("gpt-4", "house-model-7", "azure", None),
        ("deepseek-r1:8b", None, "ollama", 0),
        ("deepseek-r1", None, "Ollama.chat", 0),
        ("ollama_chat/deepseek-r1", None, "litellm", 0),
        ("gpt-oss:120b-cloud", None, "ollama", None),
    ],
)
def test_what_is_free_and_what_is_unknown(asked, answered, provider, price):
    assert call_price(PLAIN, asked, answered, provider) == price


def test_a_run_adds_up_listed_reported_and_unknown_costs(tmp_path):
    call = {"trace": "t", "parent": "root", "kind": "model", "name": "chat", "start": micros(NOW)}
    call |= {"end": micros(NOW) + 1, "model": "gpt-4o"}
    usage = {"input": 100_000, "output": 10_000}
    spans = [
        call | {"id": "root", "parent": None, "kind": "function", "model": None},
        call | {"id": "listed", "usage": usage},
        call | {"id": "reported", "usage": usage, "cost": 2},
        call | {"id": "local", "provider": "ollama"},
        call | {"id": "uncounted"},
        call | {"id": "refused", "error": "RateLimitError"},
    ]
    log = tmp_path / "log.jsonl"
    log.write_text("".join(json.dumps(span) + "\n" for span in spans))
    (run,) = load(log)
    assert run_cost(run) == Cost(pytest.approx(2.35), priced=3, unknown=1)


def test_how_a_cost_reads():
    costs = [Cost(0.0042, 1), Cost(0.0042, 1, 1), Cost(0, 1), Cost(unknown=1), Cost()]
    assert list(map(str, costs)) == ["~$0.0042", "≥$0.0042", "$0", "$?", ""]


def test_a_model_that_was_priced_before_needs_no_price_list(tmp_path):
    code = """
import sys
from tracetui.spans.genai.pricing import Usage, call_price
print(round(call_price(Usage(100_000, 10_000), "gpt-4o"), 6), "genai_prices" in sys.modules)"""

    def price():
        return subprocess.check_output([sys.executable, "-c", code], text=True).strip()

    assert [price(), price()] == ["0.35 True", "0.35 False"]
    (tmp_path / "tracetui" / "prices.json").write_text('{"cut')
    assert price() == "0.35 True"
