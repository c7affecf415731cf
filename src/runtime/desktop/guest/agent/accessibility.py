"""Reads the active window's controls over AT-SPI. A whole level of the tree is asked for at once."""

import itertools
import re
import threading
import time

import dbus
import dbus.lowlevel

from channel import Refusal
from programs import BUS
from tables import mark_table, may_be_row

MAX_NODES = 4000
MAX_DEPTH = 80
MAX_CHILDREN = 1500
MAX_NAME_CHARS = 2000
MAX_TEXT_CHARS = 200_000
MAX_ALL_CHARS = 500_000
MAX_KNOWN = 100_000
READ_S = 6
CALL_S = 3
BATCH = 200
HIT_TEST_S = 0.03
# A window's tree counts its title bar and borders, which X does not.
DECORATION_PX = 40

ACCESSIBLE, COMPONENT = 'org.a11y.atspi.Accessible', 'org.a11y.atspi.Component'
REGISTRY = ('org.a11y.atspi.Registry', '/org/a11y/atspi/accessible/root')
SCREEN, ANYWHERE = dbus.UInt32(0), dbus.UInt32(6)
LABELLED_BY = 2
# Bits of AtspiStateType.
STATES = {
    1: 'active', 3: 'busy', 4: 'checked', 7: 'editable', 9: 'expandable', 10: 'expanded', 11: 'focusable',
    12: 'focused', 17: 'multiline', 20: 'pressed', 23: 'selected', 24: 'sensitive', 25: 'showing', 30: 'visible',
    32: 'mixed', 36: 'invalid',
}  # fmt: skip
WITH_TEXT = {'text', 'entry', 'terminal', 'password text', 'spin button', 'combo box'}
# Their children only repeat their text, unless it has a rich editor's marks for a child or for an empty block.
LEAVES = {'entry', 'password text', 'terminal'}
CELLS = {'table cell', 'column header', 'row header'}
FIELDS = ('role', 'name', 'states', 'box', 'text', 'url', 'level', 'cell', 'min', 'max')
# Chromium adds this to a tab's name at a moment of its own choosing.
MEMORY_USAGE = re.compile(r' - (High m|M)emory usage - [\d.,]+\s\w+')


def get(place, name, interface=ACCESSIBLE):
    return (place, 'org.freedesktop.DBus.Properties', 'Get', interface, name)


def places(children):
    return [(str(name), str(path)) for name, path in (children or [])[:MAX_CHILDREN]]


def states_of(words):
    return [name for bit, name in STATES.items() if words and words[bit // 32] >> bit % 32 & 1]


def walk(nodes):
    for node in nodes:
        yield node
        yield from walk(node['children'])


def is_leaf(node):
    """Chromium calls both a run of text and an element such as <strong> static. Only the text has a name."""
    return node['role'] in LEAVES and not re.search('[\ufffc\ufeff]', node.get('text', '')) or node['role'] == 'static' and node['name']


def may_have_attributes(node):
    may_be_file_field = 'button' in node['role'] and ': ' in node['name']
    return may_be_file_field or node['role'] in ('heading', 'toggle button', 'spin button') or node['name'] == 'Reload'


def likeness(top, window):
    """The signs that a tree is that of a window. Chromium's is never active, and its name may be out of date."""
    x, y, width, height = top['box']
    centre, size = window['centre'], window['size']
    gaps = (x + width / 2 - centre['x'], y + height / 2 - centre['y'], width - size[0], height - size[1])
    is_active = window['active'] and 'active' in top['states']
    return (is_active, top['name'] == window['title'], max(map(abs, gaps)) <= DECORATION_PX)


class Accessibility:
    def __init__(self, display, patience):
        self.display, self.patience = display, patience
        self.bus = dbus.bus.BusConnection(BUS)
        self.using = threading.Lock()
        self.ids, self.places = {}, {}
        self.numbers = itertools.count(1)

    def _ask(self, calls):
        """The answers in order, with None for a call that failed."""
        answers, pending = [None] * len(calls), []
        for index, ((name, path), interface, method, *args) in enumerate(calls):
            message = dbus.lowlevel.MethodCallMessage(name, path, interface, method)
            if args:
                message.append(*args)

            def take(reply, index=index):
                if isinstance(reply, dbus.lowlevel.MethodReturnMessage):
                    values = reply.get_args_list() or [True]
                    answers[index] = values if len(values) > 1 else values[0]

            pending.append(self.bus.send_message_with_reply(message, take, CALL_S * self.patience, False))
        deadline = time.monotonic() + CALL_S * self.patience
        for call in pending:
            # Each call to a stuck program would wait its own full time.
            call.block() if time.monotonic() < deadline else call.cancel()
        return answers

    def _id(self, place):
        if place not in self.ids:
            if len(self.ids) >= MAX_KNOWN:
                self.ids, self.places = {}, {}
            self.ids[place] = next(self.numbers)
            self.places[self.ids[place]] = place
        return self.ids[place]

    def _tops(self, window, windows):
        """The window's own tree, after those of its program's open menus and bubbles."""
        apps = places(self._ask([(REGISTRY, ACCESSIBLE, 'GetChildren')])[0])
        bus = ('org.freedesktop.DBus', '/org/freedesktop/DBus')
        pids = self._ask([(bus, bus[0], 'GetConnectionUnixProcessID', name) for name, _ in apps])
        own = [app for app, pid in zip(apps, pids) if pid == window['pid']]
        lists = self._ask([(app, ACCESSIBLE, 'GetChildren') for app in own])
        tops = self._describe([(top, False) for children in lists for top in places(children)])
        framed = [top for top in tops if top['role'] in ('frame', 'dialog', 'file chooser', 'alert')]
        owner = lambda top: max(windows, key=lambda each: (likeness(top, each), each is window))
        fitting = [top for top in framed if any(likeness(top, window)) and owner(top) is window]
        main = max(fitting, key=lambda top: likeness(top, window), default=None)
        is_other_window = lambda top: top in framed and owner(top) is not window and all(likeness(top, owner(top))[1:])
        extras = [top for top in tops if top is not main and top['role'] not in ('frame', 'tool tip')]
        return [top for top in extras if not is_other_window(top)] + ([main] if main else [])

    def _describe(self, wanted):
        """Leaves out what is not showing, except where it can be scrolled to or chosen."""
        words = self._ask([(place, ACCESSIBLE, 'GetState') for place, _ in wanted])
        nodes = [
            {'place': place, 'states': states_of(word), 'keepsHidden': keeps, 'children': []}
            for (place, keeps), word in zip(wanted, words)
            if word and (keeps or 'showing' in states_of(word))
        ]
        questions = lambda place: [
            (place, ACCESSIBLE, 'GetRoleName'),
            get(place, 'Name'),
            (place, ACCESSIBLE, 'GetChildren'),
            (place, COMPONENT, 'GetExtents', SCREEN),
        ]
        answers = iter(self._ask([call for node in nodes for call in questions(node['place'])]))
        for node in nodes:
            role, name, children, box = itertools.islice(answers, 4)
            node.update(role=str(role or 'unknown')[:64], name=str(name or '')[:MAX_NAME_CHARS])
            if not node['keepsHidden']:
                node['name'] = MEMORY_USAGE.sub('', node['name'])
            node.update(below=places(children), box=[int(number) for number in box or (0, 0, 0, 0)])
            node['isCut'] = len(children or []) > MAX_CHILDREN
        return nodes

    def _add_labels(self, nodes):
        """A field in a dialog is named by the label beside it."""
        fields = [node for node in nodes if not node['name'] and node['role'] in WITH_TEXT]
        relations = self._ask([(node['place'], ACCESSIBLE, 'GetRelationSet') for node in fields])
        labelled = [
            (node, places(targets)[0])
            for node, found in zip(fields, relations)
            for kind, targets in found or []
            if kind == LABELLED_BY and targets
        ]
        for (node, _), name in zip(labelled, self._ask([get(label, 'Name') for _, label in labelled])):
            node['name'] = str(name or '')[:MAX_NAME_CHARS]

    def _with_attributes(self, nodes):
        answers = self._ask([(node['place'], ACCESSIBLE, 'GetAttributes') for node in nodes])
        return [(node, found or {}) for node, found in zip(nodes, answers)]

    def _add_attributes(self, nodes):
        """Chromium tells these in no other way: a heading's rank, a switch, a file field, a date's part, and that a page is coming."""
        wanted = [node for node in nodes if may_have_attributes(node)]
        for node, attributes in self._with_attributes(wanted):
            if re.fullmatch('[0-9]', attributes.get('level', '')):
                node['level'] = int(attributes['level'])
            if 'editable' not in node['states'] and 'valuetext' in attributes:
                node['text'] = str(attributes['valuetext'])[:MAX_NAME_CHARS]
            if attributes.get('xml-roles') == 'switch':
                node['role'] = 'switch'
            # An input's type is not told, but the other inputs that are buttons are named by their value.
            if ': ' in node['name'] and attributes.get('tag') == 'input' and attributes.get('name-from') != 'value':
                node['states'].append('file')
            if not node['keepsHidden'] and attributes.get('description', '').startswith('Stop'):
                node['states'].append('fetching')

    def _add_columns(self, nodes):
        cells = [node for node in nodes if node['role'] in CELLS and node['keepsHidden']]
        spans = self._ask([(cell['place'], 'org.a11y.atspi.TableCell', 'GetRowColumnSpan') for cell in cells])
        for cell, span in zip(cells, spans):
            if span:
                _, column, rows, _ = span[-4:]
                cell['cell'] = [max(0, int(column)), max(1, int(rows))]

    def _find_plain_tables(self, tops):
        boxes = [node for node in walk(tops) if node['role'] == 'section']
        candidates = [row for box in boxes for row in box['children'] if may_be_row(row)]
        rows = {id(row) for row, found in self._with_attributes(candidates) if found.get('display') == 'table-row'}
        for box in boxes:
            mark_table(box, [row for row in box['children'] if id(row) in rows])

    def _add_details(self, nodes):
        self._add_labels(nodes)
        self._add_attributes(nodes)
        self._add_columns(nodes)
        calls = []
        for node in nodes:
            place, role = node['place'], node['role']
            has_text = role in WITH_TEXT or 'editable' in node['states'] and 'focusable' in node['states']
            if has_text and 'text' not in node:
                calls.append((node, 'text', (place, 'org.a11y.atspi.Text', 'GetText', 0, -1)))
            if role == 'document web':
                calls.append((node, 'url', (place, 'org.a11y.atspi.Document', 'GetAttributeValue', 'URI')))
            if role in ('slider', 'progress bar'):
                calls.append((node, 'text', get(place, 'CurrentValue', 'org.a11y.atspi.Value')))
            if role == 'spin button':
                calls.append((node, 'min', get(place, 'MinimumValue', 'org.a11y.atspi.Value')))
                calls.append((node, 'max', get(place, 'MaximumValue', 'org.a11y.atspi.Value')))
            if not node['name'] and ('focusable' in node['states'] or 'button' in role):
                calls.append((node, 'name', get(place, 'Description')))
        for (node, field, _), answer in zip(calls, self._ask([call for *_, call in calls])):
            if answer is not None:
                text = str(float(answer)) if isinstance(answer, float) else str(answer)
                node[field] = text[: MAX_TEXT_CHARS if field == 'text' else MAX_NAME_CHARS]
                node['isCut'] |= len(text) > MAX_TEXT_CHARS

    def _grow(self, tops):
        """Returns whether it read everything."""
        deadline = time.monotonic() + READ_S * self.patience
        level, seen = tops, set()
        for _ in range(MAX_DEPTH):
            self._add_details(level)
            parents = {place: node for node in level if not is_leaf(node) for place in node['below'] if place not in seen}
            keeps = lambda node: node['keepsHidden'] or node['role'] in ('document web', 'combo box')
            wanted = [(place, keeps(parent)) for place, parent in parents.items()]
            level = []
            for start in range(0, len(wanted), BATCH):
                if len(seen) > MAX_NODES or time.monotonic() > deadline:
                    return False
                for node in self._describe(wanted[start : start + BATCH]):
                    seen.add(node['place'])
                    parents[node['place']]['children'].append(node)
                    level.append(node)
            if not level:
                return True
        return False

    def read(self):
        with self.using:
            windows = self.display.windows()
            active = next((window for window in windows if window['active']), None)
            tops = self._tops(active, windows) if active else []
            is_whole = self._grow(tops)
            self._find_plain_tables(tops)
            nodes, chars, stack = [], 0, [(top, 0) for top in reversed(tops)]
            while stack and chars < MAX_ALL_CHARS:
                node, depth = stack.pop()
                fields = {key: node[key] for key in FIELDS if key in node}
                nodes.append({'id': self._id(node['place']), 'depth': depth, **fields})
                chars += len(node['name']) + len(node.get('text', ''))
                is_whole &= not node['isCut']
                stack += [(child, depth + 1) for child in reversed(node['children'])]
            return {'windows': windows, 'nodes': nodes, 'isCutShort': not is_whole or bool(stack), 'draws': self.display.draws}

    def _call(self, id, *call):
        with self.using:
            answer = self._ask([(self.places[id], *call)])[0] if id in self.places else None
        if answer is None:
            raise Refusal('That control is gone. Observe again.')

    def at(self, within, x, y):
        """What a click there would reach, as its id and those of its ancestors."""
        with self.using:
            top = self.places.get(within)
            hit = lambda: top and self._ask([(top, COMPONENT, 'GetAccessibleAtPoint', x, y, SCREEN)])[0]
            # Chromium's first answer for a point is a guess, which it corrects once it has asked the page.
            hit()
            time.sleep(HIT_TEST_S * self.patience)
            found = hit()
            chain = []
            while found and len(chain) < MAX_DEPTH and (place := places([found])[0]) != top:
                if place[1].endswith('/null'):
                    break
                chain.append(self._id(place))
                found = self._ask([get(place, 'Parent')])[0]
            return chain

    def first_letter(self, id):
        """The box of a control's first character."""
        with self.using:
            place = self.places.get(id)
            box = place and self._ask([(place, 'org.a11y.atspi.Text', 'GetCharacterExtents', 0, SCREEN)])[0]
            return [int(number) for number in box or (0, 0, 0, 0)]

    def reveal(self, id):
        self._call(id, COMPONENT, 'ScrollTo', ANYWHERE)

    def scroll_to(self, id, x, y):
        self._call(id, COMPONENT, 'ScrollToPoint', SCREEN, x, y)

    def choose(self, id):
        self._call(id, 'org.a11y.atspi.Action', 'DoAction', 0)
