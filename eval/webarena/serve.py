"""Runs the server.py in the current folder on loopback, without its tasks and verifiers. Usage: serve.py PORT"""

import http.server
import os
import runpy
import socket
import sys
import threading

port = int(sys.argv[1])
bind = socket.socket.bind
send_head = http.server.SimpleHTTPRequestHandler.send_head


def bind_to_loopback(self, _address):
    bind(self, ("127.0.0.1", port))


def send_head_of_page(self):
    """The apps serve their whole folder, where a model could read how it will be judged."""
    path = os.path.relpath(self.translate_path(self.path))
    if path.endswith((".py", ".pyc", ".md", "-tasks.json")) or path.split(os.sep)[0].endswith(("-tasks", "results")):
        return self.send_error(404)
    return send_head(self)


def exit_with_parent():
    sys.stdin.read()
    os._exit(0)


socket.socket.bind = bind_to_loopback
http.server.SimpleHTTPRequestHandler.send_head = send_head_of_page
threading.Thread(target=exit_with_parent, daemon=True).start()
sys.argv = ["server.py", "--port", str(port)]
sys.path.insert(0, os.getcwd())
runpy.run_path("server.py", run_name="__main__")
