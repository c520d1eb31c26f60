"""The fast route for a dump that is one long list.

Parsing a large dump into plain values takes several times its size in memory. This route cuts the mapped file into
items and decodes each straight to a typed object. It gives the `Collector` the same objects as the general route.
"""

from podplan.sources.bulk.spans import SpanStore
from podplan.sources.collecting.collector import Collector
from podplan.sources.disk.blobs import HEAD_BYTES, Buffer
from podplan.sources.syntax import plain_text
from podplan.sources.syntax.excerpts import InputFile


def read_large_list(source: InputFile, data: Buffer, collector: Collector) -> bool:
    """Collect a long list, or return False if the data has another shape. Reading it again does no harm."""
    from podplan.sources.bulk.json_list import read_json_list

    on_disk = source.path is not None
    if plain_text.decode(data[:HEAD_BYTES]).codec.startswith(("utf_16", "utf_32")):
        # The patterns that cut up a list need one byte for each ASCII character.
        data, on_disk = plain_text.decode(data[:]).text.encode(), False
    store = SpanStore(source, None if on_disk else bytes(data))
    if read_json_list(store, data, collector):
        return True
    from podplan.sources.bulk.yaml_list import read_yaml_list

    return read_yaml_list(store, data, collector)
