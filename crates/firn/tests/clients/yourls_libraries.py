"""PyPI's two clients of YOURLS. The arguments are Firn's address, a key that writes and one that reads."""

import sys
from unittest import TestCase

import pyourls3
import yourls

base, key, read_only_key = sys.argv[1:4]
raises = TestCase().assertRaises

client = yourls.YOURLSClient(f"{base}/yourls-api.php", signature=key)
made = client.shorten("https://example.com/a", keyword="by-yourls", title="Café")
assert (made.shorturl, made.keyword, made.title) == (f"{base}/by-yourls", "by-yourls", "Café"), made
assert client.shorten("https://example.com/a").shorturl == made.shorturl
assert client.expand(made.shorturl) == "https://example.com/a"
assert client.url_stats("seen").clicks == 1
# It expects exactly as many rows as it asked for, of YOURLS too.
links, totals = client.stats("top", limit=2)
assert [link.url for link in links] == ["https://example.com/seen", "https://example.com/a"], links
assert (totals.total_links, totals.total_clicks) == (2, 1) and client.db_stats() == totals
with raises(yourls.YOURLSNoURLError):
    client.shorten("")
with raises(yourls.YOURLSNoLoopError):
    client.shorten(made.shorturl)
with raises(yourls.YOURLSHTTPError):
    client.expand("nothing")
with raises(yourls.YOURLSHTTPError):
    yourls.YOURLSClient(f"{base}/yourls-api.php", signature=read_only_key).shorten("https://example.com/c")

client = pyourls3.Yourls(base, user="anyone", passwd=key)
assert client.shorten("https://example.com/b", keyword="by-pyourls")["shorturl"] == f"{base}/by-pyourls"
assert client.expand("by-pyourls") == "https://example.com/b"
assert client.url_stats("seen")["title"] == "Spring sale"
assert client.stats() == {"total_links": 3, "total_clicks": 1}
with raises(pyourls3.exceptions.Pyourls3APIError):
    client.shorten("https://example.com/c", keyword="seen")
with raises(pyourls3.exceptions.Pyourls3APIError):
    client.expand("nothing")
with raises(pyourls3.exceptions.Pyourls3APIError):
    pyourls3.Yourls(base, key="wrong")
