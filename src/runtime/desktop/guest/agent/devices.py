"""The keyboard and the mouse, through XTEST."""

import time

from Xlib import XK, X

MODIFIERS = {1: XK.XK_Alt_L, 2: XK.XK_Control_L, 4: XK.XK_Super_L, 8: XK.XK_Shift_L}


class Devices:
    def __init__(self, display):
        self.display = display
        self.modifiers = 0
        self.buttons = set()
        self.codes = {}
        with display.held() as x:
            first, last = x.display.info.min_keycode, x.display.info.max_keycode
            for code, symbols in enumerate(x.get_keyboard_mapping(first, last - first + 1), first):
                for symbol in symbols[:2]:
                    self.codes.setdefault(symbol, code)

    def give(self, events):
        for kind, *values in events:
            if kind == 'pause':
                time.sleep(values[0] / 1000)
                continue
            with self.display.held():
                getattr(self, f'_{kind}')(*values)
        self.display.sync()

    def _fake(self, kind, detail=0, **place):
        self.display.x.xtest_fake_input(kind, detail, **place)

    def _modifiers(self, wanted):
        for bit, symbol in MODIFIERS.items():
            if (wanted ^ self.modifiers) & bit:
                self._fake(X.KeyPress if wanted & bit else X.KeyRelease, self.codes[symbol])
        self.modifiers = wanted

    def _key(self, symbol):
        code = self.codes[symbol]
        self._fake(X.KeyPress, code)
        self._fake(X.KeyRelease, code)

    def _move(self, x, y):
        self._fake(X.MotionNotify, x=x, y=y)
        self.display.x.get_input_focus()
        # The pointer is drawn with no damage event.
        self.display.serial += 1
        self.display.changed.notify_all()

    def _button(self, number, is_down):
        (self.buttons.add if is_down else self.buttons.discard)(number)
        self._fake(X.ButtonPress if is_down else X.ButtonRelease, number)

    def _release(self):
        for number in list(self.buttons):
            self._button(number, False)
        self._modifiers(0)
