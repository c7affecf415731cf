"""Answers the browser's requests for files, as the FileChooser portal of freedesktop.org.

Chromium's own chooser is hidden from AT-SPI. It prefers a portal's, which is a program that can be read like any other.
"""

import ctypes
import json
import os
import pathlib
import subprocess
import sys
import threading

import dbus
import dbus.mainloop.glib
import dbus.service

from channel import Refusal
from home import path_of
from programs import BUS, HOME, spawn

NAME, PATH = 'org.freedesktop.portal.Desktop', '/org/freedesktop/portal/desktop'
CHOOSER, REQUEST = 'org.freedesktop.portal.FileChooser', 'org.freedesktop.portal.Request'
VERSION = dbus.UInt32(3)
CHOSEN, CANCELLED = 0, 1
MAX_OPEN = 8
WINDOW = os.path.join(os.path.dirname(__file__), 'chooser_window.py')


def run_main_loop():
    glib = ctypes.CDLL('libglib-2.0.so.0')
    glib.g_main_loop_new.restype = ctypes.c_void_p
    glib.g_main_loop_run(ctypes.c_void_p(glib.g_main_loop_new(None, False)))


def request_of(action, parent, title, options):
    filters = options.get('filters', [])
    return {
        'title': title,
        'action': action,
        'accept': options.get('accept_label', '_Save' if action == 'save' else '_Open'),
        'takesMany': bool(options.get('multiple')),
        # The browser would reopen the last folder, but a name should always mean the same file.
        'folder': HOME,
        'name': options.get('current_name', ''),
        'filters': sorted(filters, key=lambda shown: shown != options.get('current_filter')),
        'parent': int(parent.removeprefix('x11:'), 16) if parent.startswith('x11:') else 0,
    }


class Request(dbus.service.Object):
    """One open chooser."""

    def __init__(self, bus, path, wanted):
        self.process = spawn([sys.executable, '-B', WINDOW, json.dumps(wanted)], stdout=subprocess.PIPE)
        super().__init__(bus, path)
        self.wanted, self.given = wanted, None
        self.answered = threading.Event()

    def await_answer(self):
        printed, _ = self.process.communicate()
        chosen = json.loads(printed) if self.process.returncode == 0 else []
        uris = [pathlib.Path(path).as_uri() for path in self.given or chosen]
        self.Response(CHOSEN if uris else CANCELLED, {'uris': dbus.Array(uris, 's')})
        self.connection.flush()
        self.remove_from_connection()
        self.answered.set()

    @dbus.service.signal(REQUEST, 'ua{sv}')
    def Response(self, code, results):
        pass

    @dbus.service.method(REQUEST)
    def Close(self):
        self.process.kill()


class Chooser(dbus.service.Object):
    def __init__(self, patience):
        dbus.mainloop.glib.threads_init()
        bus = dbus.bus.BusConnection(BUS, mainloop=dbus.mainloop.glib.DBusGMainLoop())
        super().__init__(bus, PATH)
        self.patience, self.requests = patience, []
        bus.request_name(NAME)
        threading.Thread(target=run_main_loop, daemon=True).start()

    @dbus.service.method(dbus.PROPERTIES_IFACE, 'ss', 'v')
    def Get(self, interface, name):
        if (interface, name) != (CHOOSER, 'version'):
            raise dbus.DBusException('No such property', name='org.freedesktop.DBus.Error.InvalidArgs')
        return VERSION

    @dbus.service.method(CHOOSER, 'ssa{sv}', 'o', sender_keyword='sender')
    def OpenFile(self, parent, title, options, sender):
        return self._show('folder' if options.get('directory') else 'open', parent, title, options, sender)

    @dbus.service.method(CHOOSER, 'ssa{sv}', 'o', sender_keyword='sender')
    def SaveFile(self, parent, title, options, sender):
        return self._show('save', parent, title, options, sender)

    def _show(self, action, parent, title, options, sender):
        if len(self._open()) >= MAX_OPEN:
            raise dbus.DBusException('Too many choosers are open', name='org.freedesktop.DBus.Error.LimitsExceeded')
        path = f"{PATH}/request/{sender[1:].replace('.', '_')}/{options['handle_token']}"
        request = Request(self.connection, path, request_of(action, parent, title, options))
        self.requests = [*self._open(), request]
        threading.Thread(target=request.await_answer, daemon=True).start()
        return path

    def _open(self):
        return [request for request in self.requests if not request.answered.is_set()]

    def list(self):
        return [
            {'pid': request.process.pid, 'action': request.wanted['action'], 'takesMany': request.wanted['takesMany']}
            for request in self._open()
        ]

    def missing(self, names):
        return [index for index, name in enumerate(names) if not os.path.isfile(path_of(name))]

    def give(self, pid, names):
        """Answers in the chooser's place, with files of the home."""
        request = next((request for request in self._open() if request.process.pid == pid), None)
        if not request:
            raise Refusal('The file chooser has closed.')
        request.given = [path_of(name) for name in names]
        request.process.kill()
        if not request.answered.wait(5 * self.patience):
            raise Refusal('The file chooser did not take the files.')
