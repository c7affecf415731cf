"""Requests in, answers out. A packet is two lengths, a JSON head and a body of bytes."""

import contextlib
import json
import os
import struct
import threading
from concurrent.futures import ThreadPoolExecutor

# Each tunnel has a read and a write waiting.
MAX_THREADS = 300
MAX_HEAD_BYTES = 8 * 1024 * 1024
MAX_BODY_BYTES = 16 * 1024 * 1024


class Refusal(Exception):
    """Says in words why a request cannot be done."""


class BrokenChannel(Exception):
    """Nothing that follows on the channel can be trusted."""


def requests_in(reader):
    """Each whole request with its body, until the stream ends."""
    while len(lengths := reader.read(8)) == 8:
        head_size, body_size = struct.unpack('>II', lengths)
        if head_size > MAX_HEAD_BYTES or body_size > MAX_BODY_BYTES:
            raise BrokenChannel('The host sent a packet of a forbidden size.')
        head, body = reader.read(head_size), reader.read(body_size)
        if len(head) + len(body) < head_size + body_size:
            return
        yield request_of(head), body


def request_of(head):
    with contextlib.suppress(ValueError, RecursionError):
        request = json.loads(head.decode())
        if isinstance(request, dict) and request.keys() == {'id', 'op', 'args'}:
            return request
    raise BrokenChannel('The host sent a packet that is not a request.')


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

    for request, body in requests_in(reader):
        try:
            pool.submit(answer, request, body)
        except RuntimeError:
            # At the limit on processes there is no new thread. The request stays queued for an old one.
            pass
