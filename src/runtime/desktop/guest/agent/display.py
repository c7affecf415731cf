"""The connection to the X server: its windows, and when its picture changes."""

import contextlib
import select
import threading
import time

from Xlib import X, display, error
from Xlib.ext import damage
from Xlib.protocol import event

from channel import Refusal

MAX_WINDOWS = 100
BACKGROUND = 0x27364B
PAGER = 2


class Display:
    def __init__(self, patience):
        """`patience` multiplies every wait, for a machine that is emulated."""
        self.patience = patience
        self.x = display.Display()
        self.x.set_error_handler(lambda *_: None)
        self.root = self.x.screen().root
        self.atom = self.x.get_atom
        self.changed = threading.Condition()
        self.listeners = []
        self.serial = 0
        self.draws = 0
        self.drawn_at = 0
        self.pings = 0
        self.pong = 0
        self.root.change_attributes(background_pixel=BACKGROUND, event_mask=X.SubstructureNotifyMask)
        self.root.clear_area()
        self.x.damage_query_version()
        self.damage = self.root.damage_create(damage.DamageReportNonEmpty)
        self.x.flush()
        threading.Thread(target=self._listen, daemon=True).start()

    @contextlib.contextmanager
    def held(self):
        """One thread uses the connection at a time. Events that arrive with a reply are handled before it lets go."""
        with self.changed:
            try:
                yield self.x
            finally:
                self._drain()

    def _listen(self):
        while True:
            select.select([self.x], [], [])
            with self.held():
                pass
            # An animation must not take a core.
            time.sleep(0.003 * self.patience**2)

    def _drain(self):
        while self.x.pending_events():
            happened = self.x.next_event()
            if happened.type == self.x.extension_event.DamageNotify:
                self.x.damage_subtract(self.damage)
                self.drawn_at = time.monotonic()
                self.draws += 1
                self.serial += 1
            elif happened.type == X.ClientMessage and happened.data[1][0] == self.atom('_NET_WM_PING'):
                self.pong = happened.data[1][1]
            else:
                for listener in self.listeners:
                    listener(happened)
            self.changed.notify_all()
        self.x.flush()

    def sync(self):
        with self.held() as x:
            x.get_input_focus()

    def until(self, condition, seconds):
        """Whether the condition came to hold. It is tried on each event, and now and then."""
        deadline = time.monotonic() + seconds * self.patience
        with self.changed:
            while True:
                with self.held():
                    if condition():
                        return True
                if time.monotonic() > deadline:
                    return False
                self.changed.wait(0.02 * self.patience**2)

    def _property(self, window, name):
        found = window.get_property(self.atom(name), X.AnyPropertyType, 0, 1024)
        return found.value if found else b''

    def await_shell(self):
        """The host limits this wait."""

        def has_panel():
            area = self._property(self.root, '_NET_WORKAREA')
            return area and area[3] < self.x.screen().height_in_pixels

        while not self.until(has_panel, 0):
            time.sleep(0.01 * self.patience**2)

    def _active_id(self):
        return (self._property(self.root, '_NET_ACTIVE_WINDOW') or [0])[0]

    def _describe(self, number, active):
        window = self.x.create_resource_object('window', number)
        if self.atom('_NET_WM_WINDOW_TYPE_DOCK') in list(self._property(window, '_NET_WM_WINDOW_TYPE')):
            return None
        title = self._property(window, '_NET_WM_NAME') or self._property(window, 'WM_NAME')
        size = window.get_geometry()
        centre = self.root.translate_coords(window, size.width // 2, size.height // 2)
        return {
            'id': number,
            'centre': {'x': centre.x, 'y': centre.y},
            'size': (size.width, size.height),
            'title': bytes(title).decode(errors='replace'),
            'program': bytes(self._property(window, 'WM_CLASS')).decode(errors='replace').split('\0')[-2:][0],
            'pid': (self._property(window, '_NET_WM_PID') or [0])[0],
            'active': number == active,
        }

    def windows(self):
        found = []
        with self.held():
            active = self._active_id()
            for number in self._property(self.root, '_NET_CLIENT_LIST')[-MAX_WINDOWS:]:
                # It may have closed since the list was read.
                with contextlib.suppress(error.XError):
                    found.append(self._describe(number, active))
        return [window for window in found if window]

    def _ask_manager(self, number, name, data):
        message = event.ClientMessage(window=number, client_type=self.atom(name), data=(32, data))
        with self.held():
            self.root.send_event(message, X.SubstructureRedirectMask | X.SubstructureNotifyMask)

    def activate(self, id):
        before = self._locked_active()
        self._ask_manager(id, '_NET_ACTIVE_WINDOW', [PAGER, 0, 0, 0, 0])
        # A window with a modal dialog passes the focus on to it.
        if not self.until(lambda: self._active_id() == id or self._active_id() not in (0, before), 5):
            raise Refusal('That window did not take the focus. A dialog of its own may be open.')

    def _locked_active(self):
        with self.held():
            return self._active_id()

    def hide_windows(self):
        """Waits for a window, and takes all that there are off the screen and out of the list. They stay open."""
        if not self.until(self.windows, 20):
            raise Refusal('No window opened.')
        for window in self.windows():
            with self.held():
                self.x.create_resource_object('window', window['id']).unmap()
        if not self.until(lambda: not self.windows(), 5):
            raise Refusal('A window could not be hidden.')

    def close(self, id):
        self._ask_manager(id, '_NET_CLOSE_WINDOW', [0, PAGER, 0, 0, 0])

    def catch_up(self):
        """A program answers a ping only after the input that was sent before it."""
        with self.held() as x, contextlib.suppress(error.XError):
            active = self._active_id()
            window = x.create_resource_object('window', active)
            if not active or self.atom('_NET_WM_PING') not in list(self._property(window, 'WM_PROTOCOLS')):
                return
            self.pings += 1
            data = (32, [self.atom('_NET_WM_PING'), self.pings, active, 0, 0])
            window.send_event(event.ClientMessage(window=active, client_type=self.atom('WM_PROTOCOLS'), data=data))
            self.until(lambda: self.pong == self.pings or self._active_id() != active, 5)

    def settle(self, quietMs, maxMs):
        """Waits until the active program has taken its input, and the screen has been still for a while."""
        self.catch_up()
        began, quiet = time.monotonic(), quietMs / 1000 * self.patience
        self.until(lambda: time.monotonic() - max(began, self.drawn_at) >= quiet, maxMs / 1000)
