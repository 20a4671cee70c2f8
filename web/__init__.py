"""The server: the REST API with its event stream, the web page in `page/`, and the LINE channel in `line/`.

`app.py` puts them together.
"""
