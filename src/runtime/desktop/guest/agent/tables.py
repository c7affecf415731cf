"""Finds the tables that Chromium does not report. It takes one with no headers or borders for mere layout."""

# A taller row lays out a page, and its content must not be joined into one line.
MAX_ROW_PX = 150
SLACK_PX = 2


def may_be_row(node):
    cells = node['children']
    if node['role'] != 'section' or not cells or node['box'][3] >= MAX_ROW_PX:
        return False
    return all(cell['role'] == 'section' and abs(cell['box'][1] - node['box'][1]) <= SLACK_PX for cell in cells)


def mark_table(table, rows):
    """Such a table does not say where its cells are, so their boxes do."""
    cells = [cell for row in rows for cell in row['children']]
    if len(cells) == len(rows):
        return
    is_right_to_left = any(row['children'][0]['box'][0] > row['children'][-1]['box'][0] for row in rows)
    start_of = lambda cell: -cell['box'][0] - cell['box'][2] if is_right_to_left else cell['box'][0]
    starts = sorted({start_of(cell) for cell in cells})
    starts = [start for index, start in enumerate(starts) if index == 0 or start - starts[index - 1] > SLACK_PX]
    table['role'] = 'table'
    for index, row in enumerate(rows):
        row['role'] = 'table row'
        for cell in row['children']:
            _, top, _, height = cell['box']
            spanned = sum(below['box'][1] < top + height - SLACK_PX for below in rows[index + 1 :])
            column = sum(start <= start_of(cell) for start in starts) - 1
            cell.update(role='table cell', cell=[column, spanned + 1])
