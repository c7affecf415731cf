"""The desktop's agent. It runs inside the jail or the VM, and answers the host's requests on descriptor 3."""

import os
import resource

from channel import serve
from programs import Programs


def limit_tasks(wanted):
    _, inherited = resource.getrlimit(resource.RLIMIT_NPROC)
    most = wanted if inherited == resource.RLIM_INFINITY else min(wanted, inherited)
    resource.setrlimit(resource.RLIMIT_NPROC, (most, most))


def start(handlers, width, height, patience, maxTasks):
    limit_tasks(maxTasks)
    programs = Programs(width, height)
    # Imported here, so that they load while the X server starts.
    from accessibility import Accessibility
    from chooser import Chooser
    from clipboard import Clipboard
    from devices import Devices
    from display import Display
    from home import Home
    from picture import Camera
    from tunnel import Tunnel

    programs.await_display()
    display = Display(patience)
    programs.start_shell()
    devices = Devices(display)
    clipboard = Clipboard(display, devices)
    tree = Accessibility(display, patience)
    chooser = Chooser(patience)
    camera, home, tunnel = Camera(display), Home(), Tunnel()

    def give(events):
        clipboard.give_back()
        devices.give(events)

    handlers.update(
        ping=display.sync,
        configure=programs.configure,
        launch=programs.launch,
        keepBrowser=lambda: tunnel.add(programs.keep_browser()),
        windows=display.windows,
        activate=display.activate,
        hideWindows=display.hide_windows,
        close=display.close,
        settle=display.settle,
        input=give,
        paste=clipboard.paste,
        copy=clipboard.copy,
        frame=camera.frame,
        tree=tree.read,
        at=tree.at,
        firstLetter=tree.first_letter,
        reveal=tree.reveal,
        scrollTo=tree.scroll_to,
        choose=tree.choose,
        choosers=chooser.list,
        missingFiles=chooser.missing,
        giveFiles=chooser.give,
        files=home.list,
        read=home.read,
        write=home.write,
        accept=tunnel.accept,
        receive=tunnel.receive,
        send=tunnel.send,
        hangUp=tunnel.hang_up,
    )
    display.await_shell()


def main():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    handlers = {}
    handlers['start'] = lambda **settings: start(handlers, **settings)
    serve(3, handlers)
    os._exit(0)


main()
