"""The screen as JPEG, read from the X server's own frame buffer, which has the pointer in it."""

import io
import mmap
import struct
import time

from PIL import Image, JpegImagePlugin  # noqa: F401  Loading this one plug-in keeps PIL from loading all.

from programs import RUN

QUALITY = 80
WAIT_S = 5
# A window is drawn in several strokes, and a frame between them would be wasted.
GATHER_S = 0.003


class Camera:
    def __init__(self, display):
        self.display = display
        with open(f'{RUN}/Xvfb_screen0', 'rb') as file:
            self.buffer = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        # The file is an X window dump: a header, a colour table, the pixels.
        header = struct.unpack('>25I', self.buffer[:100])
        self.size, self.stride = header[4:6], header[12]
        self.start = header[0] + header[19] * 12

    def frame(self, after=None):
        """The picture now, or once it has changed since that serial. With no change in time, there is no body."""
        display = self.display
        if after is not None:
            with display.changed:
                if not display.changed.wait_for(lambda: display.serial != after, WAIT_S):
                    return after
            time.sleep(GATHER_S)
        display.sync()
        serial = display.serial
        encoded = io.BytesIO()
        image = Image.frombytes('RGB', self.size, self.buffer[self.start :], 'raw', 'BGRX', self.stride, 1)
        image.save(encoded, 'JPEG', quality=QUALITY)
        return serial, encoded.getvalue()
