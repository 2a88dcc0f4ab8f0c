"""HTTP requests, embeddings calls and log records in the explorer."""

from support.explorer import explorer
from support.logs import T0, end, span, start, write

TRACEBACK = """Traceback (most recent call last):
  File "/src/shop.py", line 7, in hold
    stock[item]
KeyError: 'lamp'"""


def logged(at, level, text, **fields):
    record = {"time": T0 + at * 1000, "level": level, "logger": "shop", "text": text}
    return {"event": "log", "trace": "t", "id": "hold", **record, **fields}


def shop(path, *records):
    steps = [start("top"), start("hold", "top", at=1), *records, end("hold", at=8)]
    return write(path, *steps, end("top", at=9, root=True))


async def test_records_show_under_their_span_and_a_warning_marks_its_row(path):
    shop(path, logged(2, "info", "asking"), logged(3, "error", "no [b]stock", traceback=TRACEBACK))
    async with explorer(path) as view:
        await view.press("enter", "j")
        assert "logged" in view.selected("spans")
        words = " ".join(view.pane("detail").replace("│", "").split())
        assert "Logs 2 records" in words and "info shop: asking" in words
        assert "error shop: no [b]stock hold /src/shop.py:7 stock[item] KeyError: 'lamp'" in words


async def test_a_record_below_a_warning_marks_nothing(path):
    async with explorer(shop(path, logged(2, "info", "asking"))) as view:
        assert "logged" not in view.pane("spans")


async def test_a_search_goes_to_the_record_among_thousands(path):
    shop(path, *(logged(2, "info", f"item {n}") for n in range(3000)), logged(3, "info", "walrus"))
    async with explorer(path) as view:
        await view.ask("/", "walrus")
        await view.until("info shop: walrus")


async def test_a_replay_shows_a_record_only_once_it_was_logged(path):
    async with explorer(shop(path, logged(3, "warning", "low stock")), replay="last") as view:
        await view.press("$", "0", ".")
        assert "hold · function · running" in view.text and "low stock" not in view.text
        await view.press(".")
        assert "warning shop: low stock" in view.text


async def test_a_request_has_its_status_and_an_embeddings_call_its_tokens(path):
    request = span("POST api.example.com/hold", "top", kind="request", http_status=503)
    usage = {"input": 12, "output": 0}
    embed = span("embed", "top", at=2, kind="embedding", input=["a lamp"], usage=usage)
    write(path, span("top", took=9), request | {"status": "error"}, embed)
    async with explorer(path) as view:
        await view.press("enter", "j")
        assert "request · error" in view.text and "HTTP 503" in view.pane("detail")
        await view.press("j")
        assert "12 in, 0 out" in view.pane("detail") and "12 tok" in view.selected("spans")
