"""The part of GitHub's REST API that bisect uses, on loopback."""
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

TOKEN = "ghp_" + "t0ken" * 7


class Handler(BaseHTTPRequestHandler):
    def answer(self, status, body, headers=()):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def serve(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path = self.path.removeprefix("/api/v3").partition("?")[0]
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.answer(401, {"message": "Bad credentials"})
        if server.faults and self.command == server.faults[0][0]:
            return self.answer(*server.faults.pop(0)[1:])
        if path == "/user":
            return self.answer(200, {"login": "bot"})
        if len(body.get("body", "")) > 65_536:
            return self.answer(422, {"message": "Body is too long"})
        if self.command == "PATCH":
            server.posts[int(path.rpartition("/")[2])].update(body)
            return self.answer(200, {"html_url": "updated"})
        if self.command == "POST":
            return self.answer(201, server.add(path, "bot", **body))
        page = int((re.findall(r"[&?]page=(\d+)", self.path) or [0])[0])
        posts = [post for post in server.posts if post["path"] == path]
        link = {"Link": f'<{server.url}{path}?page={page + 1}>; rel="next"'} if len(posts) > page + 1 else {}
        return self.answer(200, posts[page:page + 1], link)

    do_GET = do_POST = do_PATCH = serve

    def log_message(self, *_):
        pass


class MockGitHub(HTTPServer):
    """Each page holds one post. `faults` are answers to give first: a method, a status, a body and headers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.site = f"http://127.0.0.1:{self.server_port}"
        self.url, self.posts, self.faults = self.site + "/api/v3", [], []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def add(self, path, login, **fields):
        number = len(self.posts)
        self.posts.append({"id": number, "path": path, "user": {"login": login, "type": "User"}, **fields,
                           "html_url": f"{self.site}{path.removeprefix('/repos')}/{number}"})
        return self.posts[-1]
