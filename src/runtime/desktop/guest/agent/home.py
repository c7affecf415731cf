"""The plain files directly in the home. The host never opens a path here: it asks for names and bytes."""

import contextlib
import os
import stat

from channel import Refusal
from programs import HOME

MAX_FILES = 2000
CHUNK_BYTES = 512 * 1024
INCOMING = f'{HOME}/.incoming'


def version_of(status):
    return f'{status.st_ino}-{status.st_size}-{status.st_mtime_ns}'


class Home:
    def list(self):
        files = []
        with os.scandir(HOME) as entries:
            for entry in entries:
                with contextlib.suppress(OSError):
                    if entry.is_file(follow_symlinks=False):
                        status = entry.stat(follow_symlinks=False)
                        files.append({'name': entry.name, 'size': status.st_size, 'version': version_of(status)})
                if len(files) == MAX_FILES:
                    break
        return files

    def read(self, name, offset):
        descriptor = os.open(f'{HOME}/{name}', os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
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
            os.replace(INCOMING, f'{HOME}/{name}')
            return version
        except OSError as error:
            with contextlib.suppress(OSError):
                os.remove(INCOMING)
            raise Refusal(error.strerror) from None
