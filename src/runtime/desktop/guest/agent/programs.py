"""Starts the X server, the bus, the window manager and the user's programs."""

import json
import os
import shutil
import socket
import subprocess
import threading

from channel import Refusal

ROOT = '/opt/desktop'
HOME = '/home/agent'
RUN = '/tmp/.desktop'
BUS = f'unix:path={RUN}/bus'
PROXY_PORT = 3128
PROXY = f'http://127.0.0.1:{PROXY_PORT}'

ENVIRONMENT = {
    'HOME': HOME,
    'USER': 'agent',
    'SHELL': '/bin/bash',
    'PATH': f'{ROOT}/bin:/usr/local/bin:/usr/bin:/bin',
    'LANG': 'C.UTF-8',
    'DISPLAY': ':0',
    # Settings and caches stay out of the home, which is the session's files.
    'XDG_CONFIG_HOME': f'{RUN}/config',
    'XDG_CACHE_HOME': f'{RUN}/cache',
    'XDG_DATA_HOME': f'{RUN}/data',
    'XDG_STATE_HOME': f'{RUN}/state',
    'XDG_RUNTIME_DIR': RUN,
    'XDG_DATA_DIRS': f'{ROOT}/share:/usr/share',
    'HISTFILE': f'{RUN}/history',
    'GSETTINGS_BACKEND': 'keyfile',
    'GTK_OVERLAY_SCROLLING': '0',
    # One bus serves as the session's and as accessibility's.
    'DBUS_SESSION_BUS_ADDRESS': BUS,
    'AT_SPI_BUS_ADDRESS': BUS,
    'ACCESSIBILITY_ENABLED': '1',
    **{name: PROXY for name in ('http_proxy', 'https_proxy', 'HTTP_PROXY', 'HTTPS_PROXY')},
}

# The browser runs the host's script in every page, in a world that the page cannot reach.
EXTENSION = {
    'manifest_version': 3,
    'name': 'Download queue',
    'version': '1',
    'content_scripts': [
        {'matches': ['http://*/*', 'https://*/*'], 'js': ['page.js'], 'run_at': 'document_start', 'all_frames': True}
    ],
}


def spawn(words, **options):
    quiet = {'stdin': subprocess.DEVNULL, 'stdout': subprocess.DEVNULL, 'stderr': subprocess.DEVNULL}
    return subprocess.Popen(words, cwd=HOME, start_new_session=True, **{**quiet, **options})


def keep(words, **options):
    """The desktop ends with any program that it cannot do without."""
    process = spawn(words, **options)

    def watch():
        process.wait()
        os.write(2, f'{words[0]} exited\n'.encode())
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    return process


class Programs:
    def __init__(self, width, height):
        os.environ.update(ENVIRONMENT)
        for folder in (RUN, '/tmp/.X11-unix'):
            os.makedirs(folder, 0o700)
        screen = ['-screen', '0', f'{width}x{height}x24', '-dpi', '96', '-fbdir', RUN]
        plain = ['-noreset', '-nolisten', 'tcp', '-extension', 'GLX', '-s', '0', '-r']
        self.server = keep(['Xvfb', ':0', '-displayfd', '1', *screen, *plain], stdout=subprocess.PIPE)
        bus = [f'--config-file={ROOT}/config/bus.conf', '--nofork', '--print-address']
        self.bus = keep(['dbus-daemon', *bus], stdout=subprocess.PIPE)
        shutil.copytree(f'{ROOT}/config', f'{RUN}/config')
        self.configure('UTC', 'en-US', '', '')

    def await_display(self):
        self.server.stdout.readline()
        self.bus.stdout.readline()

    def start_shell(self):
        # Openbox starts the panel once it manages the screen.
        keep(['openbox', '--sm-disable', '--startup', 'tint2'])
        spawn(['/usr/libexec/at-spi2-registryd'])

    def configure(self, timeZone, locale, proxyKey, pageScript):
        """In a file, since the panel that also starts programs is running already."""
        with open(f'{RUN}/settings', 'w') as file:
            file.write(f'{timeZone}\n{locale}\n{proxyKey}\n')
        os.makedirs(f'{RUN}/extension', exist_ok=True)
        for name, text in (('manifest.json', json.dumps(EXTENSION)), ('page.js', pageScript)):
            with open(f'{RUN}/extension/{name}', 'w') as file:
                file.write(text)

    def keep_browser(self):
        """Starts the browser with no window, and returns our end of its DevTools pipe. Later launches add windows to it."""
        ours, theirs = socket.socketpair()
        with theirs:
            process = spawn(['sh', '-c', 'exec launch kept-browser 3<&0 4>&0 </dev/null'], stdin=theirs)
        threading.Thread(target=process.wait, daemon=True).start()
        return ours

    def launch(self, app):
        try:
            process = spawn(['launch', app])
            threading.Thread(target=process.wait, daemon=True).start()
        except (BlockingIOError, RuntimeError):
            raise Refusal('The desktop is at its limit on processes. Close a window.') from None
