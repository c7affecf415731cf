"""The plain files in the home and its folders. The host never opens a path here: it asks for names and bytes."""

import collections
import contextlib
import os
import stat

from channel import Refusal
from programs import HOME

MAX_FILES = 2000
MAX_ENTRIES = 20000
MAX_SKIPPED = 100
MAX_NAME_CHARS = 1024
CHUNK_BYTES = 512 * 1024
INCOMING = f'{HOME}/.incoming'
# Tools fill these with thousands of files, which must not crowd out the user's own.
BULK_FOLDERS = {'node_modules', 'site-packages', '__pycache__', 'venv'}


def version_of(status):
    return f'{status.st_ino}-{status.st_size}-{status.st_mtime_ns}'


def path_of(name):
    path = f'{HOME}/{name}'
    if os.path.realpath(os.path.dirname(path)) != os.path.dirname(path):
        raise Refusal('its folder is a link')
    return path


class Listing:
    """Walks the home from the top down, so that a limit leaves out what lies deepest."""

    def __init__(self, hidden):
        self.hidden = hidden
        self.files, self.skipped = [], []
        self.folders, self.bulk = collections.deque(['']), collections.deque()
        self.entries = 0

    def walk(self, folders):
        """Returns whether it saw everything."""
        while folders:
            folder = folders.popleft()
            try:
                with os.scandir(f'{HOME}/{folder}') as entries:
                    for entry in entries:
                        self.entries += 1
                        if len(self.files) == MAX_FILES or self.entries > MAX_ENTRIES:
                            return False
                        with contextlib.suppress(FileNotFoundError):
                            self.add(folder + entry.name, entry, folders)
            except FileNotFoundError:
                pass
            except OSError:
                self.skip(folder)
        return True

    def add(self, name, entry, folders):
        if entry.path == INCOMING:
            return
        if len(name) > MAX_NAME_CHARS or (name == entry.name and name.startswith('.') and name not in self.hidden):
            self.skip(name)
        elif entry.is_dir(follow_symlinks=False):
            is_bulk = entry.name in BULK_FOLDERS or (entry.name.startswith('.') and name not in self.hidden)
            (self.bulk if is_bulk else folders).append(f'{name}/')
        elif entry.is_file(follow_symlinks=False):
            status = entry.stat(follow_symlinks=False)
            self.files.append({'name': name, 'size': status.st_size, 'version': version_of(status)})
        else:
            self.skip(name)

    def skip(self, name):
        if len(self.skipped) < MAX_SKIPPED:
            self.skipped.append(name[:MAX_NAME_CHARS])


class Home:
    def list(self, hidden, withBulk):
        """Of the home's own dotfiles, only those named in `hidden` are listed."""
        listing = Listing(set(hidden))
        is_whole = listing.walk(listing.folders) and (not withBulk or listing.walk(listing.bulk))
        return {'files': listing.files, 'skipped': listing.skipped, 'isCutShort': not is_whole}

    def read(self, name, offset):
        descriptor = os.open(path_of(name), os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                raise Refusal('it is not a plain file')
            return None, os.pread(descriptor, CHUNK_BYTES, offset)
        finally:
            os.close(descriptor)

    def write(self, offset, name=None, body=b''):
        """A file appears whole, with the piece that names it."""
        try:
            with open(INCOMING, 'ab' if offset else 'wb') as file:
                file.write(body)
            if name is None:
                return ''
            version = version_of(os.stat(INCOMING))
            path = path_of(name)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.replace(INCOMING, path)
            return version
        except (OSError, Refusal) as error:
            with contextlib.suppress(OSError):
                os.remove(INCOMING)
            raise Refusal(getattr(error, 'strerror', error)) from None
