"""Shards that other processes have read join an index whose runs are on screen already."""

import json

from tracetui.spans.log import Log
from tracetui.spans.log.index.shard import IndexShard


def line(**fields):
    return json.dumps({"trace": "t", "name": "step"} | fields).encode() + b"\n"


def test_a_run_is_listed_once_though_a_later_shard_moves_it(path):
    path.write_bytes(line(id="c", parent="a", start=30))
    with Log([path]) as log:
        log.read_all()
        assert log.traces() == ["t"]
        for data in (line(id="b", parent="a", start=20), line(id="a", start=10)):
            shard = IndexShard()
            shard.count(data, [0], [len(data)], 0, "")
            log.index.shard.merge(shard)
        assert log.traces() == ["t"]
