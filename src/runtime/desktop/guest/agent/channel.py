"""Requests in, answers out. A packet is two lengths, a JSON head and a body of bytes."""

import json
import os
import struct
import threading
from concurrent.futures import ThreadPoolExecutor

# Each tunnel has a read and a write waiting.
MAX_THREADS = 300


class Refusal(Exception):
    """Says in words why a request cannot be done."""


def serve(descriptor, handlers):
    """A handler returns nothing, a value, or a value and a body. Returns when the host has gone."""
    os.set_inheritable(descriptor, False)
    reader = open(descriptor, 'rb', closefd=False)
    writer = open(descriptor, 'wb', closefd=False)
    writing = threading.Lock()
    threading.stack_size(512 * 1024)
    pool = ThreadPoolExecutor(MAX_THREADS)

    def answer(request, given):
        head, body = {'id': request['id']}, b''
        try:
            result = handlers[request['op']](**request['args'], **({'body': given} if given else {}))
            head['value'], body = result if isinstance(result, tuple) else (result, b'')
        except Exception as error:
            head['error'] = str(error) if isinstance(error, Refusal) else f'{type(error).__name__}: {error}'
        text = json.dumps(head, separators=(',', ':')).encode()
        with writing:
            writer.write(struct.pack('>II', len(text), len(body)) + text + body)
            writer.flush()

    while len(lengths := reader.read(8)) == 8:
        head_size, body_size = struct.unpack('>II', lengths)
        request, body = json.loads(reader.read(head_size)), reader.read(body_size)
        try:
            pool.submit(answer, request, body)
        except RuntimeError:
            # At the limit on processes there is no new thread. The request stays queued for an old one.
            pass
