"""Large plain values skip the masking walk, but never when it would have masked them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracetui.tracers import Tracer, traced
from tracetui.tracers.masking import Masker
from tracetui.tracers.serialize.fast_path import encode_whole
from tracetui.tracers.serialize.json_masker import JsonMasker

NAMES = ["password", "pwd!", "api.key.2", "token", "auth", "Cookie", "headers", "name", "value"]
WORDS = ["mysql", "-p", "--password", "a", "Bearer abc", "Zq81mXw47RtYb02LpKd9", "sk-", "@"]
texts = st.lists(st.sampled_from([*NAMES, *WORDS, *'\t\r\n"=: ']), min_size=1, max_size=4)
words = st.sampled_from(NAMES + WORDS) | texts.map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers(0, 9) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=5,
)


@given(values)
def test_what_the_walk_would_mask_never_skips_it(value):
    if JsonMasker()([value]) != [value]:
        assert encode_whole([value], Masker()) is None
        assert JsonMasker().may_change([value])


def test_ordinary_rows_skip_the_walk():
    rows = [{"name": "width", "value": 3, "token": "Hi", "argv": ["ls", "-p", "/"]}] * 3
    assert encode_whole(rows, Masker()) is not None
    assert not JsonMasker().may_change(rows)


@pytest.mark.parametrize(
    "secret", [{"password?": "hunter2"}, {"password.new": "hunter2"}, {"env": "pwd\t= hunter2"}]
)
def test_a_secret_in_the_last_of_many_rows_is_masked(path, secret):
    @traced
    def query():
        return [{"id": number} for number in range(2000)] + [secret]

    with Tracer(path):
        query()
    assert "hunter2" not in path.read_text() and "[secret:" in path.read_text()
