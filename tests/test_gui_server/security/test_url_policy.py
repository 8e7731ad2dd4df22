from gui_server.security.url_policy import redact_url, validate_url


def test_urls_are_normalized_and_redacted():
    urls = ["example.com/a", "localhost:3000", "127.0.0.1:80/x", "HTTP://a.example"]
    expected = ["https://example.com/a", "http://localhost:3000", "http://127.0.0.1:80/x", "HTTP://a.example"]
    assert [validate_url(url, ("http", "https")) for url in urls] == expected
    assert redact_url("https://me:secret@a.example/in?password=secret#token=secret") == "https://a.example/in?…"
