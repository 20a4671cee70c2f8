"""A stand-in for the Hugging Face hub, which serves files from this computer."""

import hashlib
import re

from tests.support.loopback import Http, Loopback

REVISION = "0123456789abcdef0123456789abcdef01234567"


class Hub(Loopback):
    """`repositories` gives, for each name, the path of each of its files."""

    def __init__(self, repositories, port=0):
        super().__init__(self._reply, port)
        self.repositories = repositories

    @property
    def downloaded(self):
        return [seen.path.rpartition("/")[2] for seen in self.seen if seen.method == "GET" and "/resolve/" in seen.path]

    def _reply(self, seen):
        found = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+)(?:/resolve/[^/]+/(.+))?", seen.path)
        if not found or (files := self.repositories.get(found[1])) is None:
            return Http({"error": "Repository not found"}, 404)
        if not found[2]:
            listed = [{"rfilename": name, "size": path.stat().st_size} for name, path in files.items()]
            return {"id": found[1], "sha": REVISION, "siblings": listed}
        path = files[found[2]]
        tag = hashlib.sha256(found[2].encode()).hexdigest()
        headers = {"ETag": f'"{tag}"', "X-Repo-Commit": REVISION, "Content-Length": str(path.stat().st_size)}
        return Http(b"" if seen.method == "HEAD" else _pieces(path), 200, "application/octet-stream", headers)


def _pieces(path):
    with path.open("rb") as file:
        yield from iter(lambda: file.read(1 << 20), b"")
