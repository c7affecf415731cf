"""The guest's only way out: connections to this port are carried to the host's egress proxy."""

import contextlib
import itertools
import socket

from programs import PROXY_PORT

CHUNK_BYTES = 256 * 1024


class Tunnel:
    def __init__(self):
        self.listener = socket.create_server(('127.0.0.1', PROXY_PORT), backlog=512)
        self.connections = {}
        self.numbers = itertools.count(1)

    def accept(self):
        connection, _ = self.listener.accept()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self.add(connection)

    def add(self, connection):
        number = next(self.numbers)
        self.connections[number] = connection
        return number

    def receive(self, id):
        return None, self.connections[id].recv(CHUNK_BYTES)

    def send(self, id, body):
        self.connections[id].sendall(body)

    def hang_up(self, id):
        with self.connections.pop(id) as connection, contextlib.suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)
