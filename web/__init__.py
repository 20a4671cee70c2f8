"""The server: a REST API with server-sent events, a web page, and a LINE channel. It needs the `web` extra."""
