"""Feeds the desktop agent's reader a stream for each line of chunks in hex, and prints what it made of it."""

import io
import json
import sys

from channel import requests_in


class Chunks(io.RawIOBase):
    def __init__(self, chunks):
        self.chunks = [bytes.fromhex(chunk) for chunk in chunks]

    def readable(self):
        return True

    def readinto(self, buffer):
        chunk = self.chunks.pop(0) if self.chunks else b''
        buffer[: len(chunk)] = chunk
        return len(chunk)


for line in sys.stdin:
    try:
        requests = requests_in(io.BufferedReader(Chunks(json.loads(line))))
        # JSON has no Infinity, which a damaged number can become.
        outcome = {'requests': [(json.dumps(head).replace('Infinity', '1e999'), body.hex()) for head, body in requests]}
    except Exception as error:
        outcome = {'error': f'{type(error).__name__}: {error}'}
    print(json.dumps(outcome), flush=True)
