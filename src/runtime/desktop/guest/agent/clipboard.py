"""The clipboard. Pasting is also how long text, and text that no key gives, is typed exactly."""

import threading
import time

from Xlib import X, Xatom
from Xlib.protocol import event

from channel import Refusal

MAX_BYTES = 400_000
# The most that one X request holds is 256 KB.
CHUNK_BYTES = 200_000
# A program may ask for the text more than once in one paste.
REREAD_S = 0.15
# A password prompt draws nothing.
UNDRAWN_S = 1


class Clipboard:
    def __init__(self, display, devices):
        self.display, self.devices = display, devices
        self.using = threading.RLock()
        self.offered = None
        self.served_at = 0
        self.is_pasting = False
        self.arrived = None
        # What the clipboard held before it was borrowed for typing.
        self.owed = None
        with display.held():
            self.window = display.root.create_window(0, 0, 1, 1, 0, 0, window_class=X.InputOnly)
            self.name, self.utf8 = display.atom('CLIPBOARD'), display.atom('UTF8_STRING')
            self.texts = [self.utf8, display.atom('text/plain;charset=utf-8')]
            display.listeners.append(self._on_event)

    def _on_event(self, happened):
        if happened.type == X.SelectionRequest:
            self._serve(happened)
        elif happened.type == X.SelectionNotify:
            self.arrived = happened
        elif happened.type == X.SelectionClear:
            self.offered = self.owed = None

    def _serve(self, request):
        to, place = request.requestor, request.property or request.target
        if request.target == self.display.atom('TARGETS'):
            to.change_property(place, Xatom.ATOM, 32, [request.target, *self.texts])
        elif request.target in self.texts and self.offered is not None:
            for start in range(0, len(self.offered) or 1, CHUNK_BYTES):
                mode = X.PropModeAppend if start else X.PropModeReplace
                to.change_property(place, request.target, 8, self.offered[start : start + CHUNK_BYTES], mode)
            self.served_at = time.monotonic()
        else:
            place = X.NONE
        fields = {'time': request.time, 'selection': request.selection, 'target': request.target}
        to.send_event(event.SelectionNotify(requestor=to, property=place, **fields))

    def _offer(self, content, owed=None):
        with self.display.held() as x:
            self.window.set_selection_owner(self.name, X.CurrentTime)
            x.get_input_focus()
        self.offered, self.owed = content, owed

    def _read(self):
        with self.display.held():
            if self.offered is not None:
                return self.offered
            self.arrived = None
            self.window.convert_selection(self.name, self.utf8, self.name, X.CurrentTime)
        if not self.display.until(lambda: self.arrived, 2) or not self.arrived.property:
            return b''
        content = self._take()
        if content is None or content.property_type != self.display.atom('INCR'):
            return bytes(content.value) if content else b''
        return self._read_pieces()

    def _take(self):
        with self.display.held():
            found = self.window.get_property(self.name, X.AnyPropertyType, 0, MAX_BYTES // 4)
            if found:
                self.window.delete_property(self.name)
            return found

    def _read_pieces(self):
        """Long text comes in pieces, each after the last was deleted, and ends with an empty one."""
        pieces = []

        def is_whole():
            piece = self._take()
            if piece:
                pieces.append(bytes(piece.value))
            return piece and (not piece.value or sum(map(len, pieces)) >= MAX_BYTES)

        self.display.until(is_whole, 5)
        return b''.join(pieces)[:MAX_BYTES]

    def _await_rereads(self):
        """Chromium drops a paste if the clipboard changes before it is done. Done is drawn, and no longer asking."""
        display = self.display
        display.until(lambda: display.drawn_at > self.served_at or time.monotonic() - self.served_at > UNDRAWN_S, 2)
        display.until(lambda: time.monotonic() - self.served_at > REREAD_S * display.patience, 2)

    def give_back(self):
        with self.using:
            if self.is_pasting:
                self._await_rereads()
                self.is_pasting = False
            if self.owed is not None:
                self.offered, self.owed = self.owed, None

    def paste(self, keys, keep, body=b''):
        with self.using:
            self.give_back()
            self._offer(body, None if keep else self._read())
            before, self.is_pasting = self.served_at, True
            self.devices.give(keys)
            self.display.catch_up()
            if not self.display.until(lambda: self.served_at != before, 3) and not keep:
                self.give_back()
                raise Refusal('Nothing that takes text has the focus. Click a field first.')

    def copy(self, keys, keep):
        """A program that has something to copy takes the clipboard from us."""
        with self.using:
            self.give_back()
            earlier = self._read()
            self._offer(earlier)
            self.devices.give(keys)
            self.display.catch_up()
            copied = self._read() if self.display.until(lambda: self.offered is None, 0.5) else b''
            if not keep:
                self._offer(earlier)
            return None, copied
