"""Shows GTK's file chooser, and prints the chosen paths as JSON. Its one argument is the request, as JSON."""

import ctypes
import json
import os
import sys
from ctypes import c_char_p, c_int, c_ulong, c_void_p

ACTIONS = {'open': 0, 'save': 1, 'folder': 2}
# GTK checks an ACCEPT itself, and leaves any positive answer to us.
ACCEPT, CANCEL, OPEN = -3, -6, 1
GLOB = 0

library = ctypes.CDLL('libgtk-3.so.0')


def gtk(function, *args, returns=c_void_p):
    call = getattr(library, function)
    call.restype = returns
    result = call(*(c_char_p(os.fsencode(arg)) if isinstance(arg, str) else arg for arg in args))
    # A bare number would be passed on as 32 bits.
    return c_void_p(result) if returns is c_void_p else result


def add_filter(dialog, name, patterns):
    shown = gtk('gtk_file_filter_new')
    gtk('gtk_file_filter_set_name', shown, name)
    for kind, pattern in patterns:
        gtk('gtk_file_filter_add_pattern' if kind == GLOB else 'gtk_file_filter_add_mime_type', shown, pattern)
    gtk('gtk_file_chooser_add_filter', dialog, shown)


def keep_above(dialog, window_id):
    parent = gtk('gdk_x11_window_foreign_new_for_display', gtk('gdk_display_get_default'), c_ulong(window_id))
    if parent:
        gtk('gtk_widget_realize', dialog)
        gtk('gdk_window_set_transient_for', gtk('gtk_widget_get_window', dialog), parent)


def read_text(function, *args):
    return os.fsdecode(gtk(function, *args, returns=c_char_p) or b'')


def selected_paths(dialog):
    paths = gtk('gtk_file_chooser_get_filenames', dialog)
    return [read_text('g_slist_nth_data', paths, index) for index in range(gtk('g_slist_length', paths, returns=c_int))]


def add_name_field(dialog):
    """GTK's own is hidden and has no label, and it empties itself when the name of the selected file is typed."""
    row, field, complaint = gtk('gtk_box_new', 0, 12), gtk('gtk_entry_new'), gtk('gtk_label_new', '')
    label = gtk('gtk_label_new', 'Name:')
    gtk('gtk_label_set_mnemonic_widget', label, field)
    gtk('gtk_entry_set_activates_default', field, True)
    gtk('gtk_entry_set_width_chars', field, 40)
    for widget in (label, field, complaint):
        gtk('gtk_container_add', row, widget)
    gtk('gtk_widget_show_all', row)
    gtk('gtk_file_chooser_set_extra_widget', dialog, row)
    return field, complaint


def ask_to_open(dialog, wants_folder):
    field, complaint = add_name_field(dialog)
    is_wanted = os.path.isdir if wants_folder else os.path.isfile
    gtk('gtk_widget_show', dialog)
    gtk('gtk_widget_grab_focus', field)
    while gtk('gtk_dialog_run', dialog, returns=c_int) == OPEN:
        typed = gtk('gtk_widget_is_focus', field, returns=c_int) and read_text('gtk_entry_get_text', field)
        folder = read_text('gtk_file_chooser_get_current_folder', dialog)
        paths = [os.path.abspath(os.path.join(folder, os.path.expanduser(typed)))] if typed else selected_paths(dialog)
        if paths and all(map(is_wanted, paths)):
            return paths
        gtk('gtk_entry_set_text', field, '')
        if len(paths) == 1 and os.path.isdir(paths[0]):
            gtk('gtk_file_chooser_set_current_folder', dialog, paths[0])
            gtk('gtk_label_set_text', complaint, '')
        else:
            kind = 'folder' if wants_folder else 'file'
            gtk('gtk_label_set_text', complaint, f'There is no {kind} "{typed[:60]}".' if typed else f'Choose a {kind}.')
    return []


def ask_to_save(dialog, name):
    gtk('gtk_file_chooser_set_do_overwrite_confirmation', dialog, True)
    gtk('gtk_file_chooser_set_current_name', dialog, name)
    return selected_paths(dialog) if gtk('gtk_dialog_run', dialog, returns=c_int) == ACCEPT else []


def choose(title, action, accept, takesMany, folder, name, filters, parent):
    gtk('g_set_prgname', 'file-chooser')
    gtk('gtk_init', None, None)
    dialog = gtk('gtk_file_chooser_dialog_new', title, None, ACTIONS[action], None)
    answer = ACCEPT if action == 'save' else OPEN
    gtk('gtk_dialog_add_button', dialog, '_Cancel', CANCEL)
    # The focus says whether the typed name or the selection is meant, so the button must not take it.
    gtk('gtk_widget_set_focus_on_click', gtk('gtk_dialog_add_button', dialog, accept, answer), False)
    gtk('gtk_dialog_set_default_response', dialog, answer)
    gtk('gtk_window_set_modal', dialog, True)
    gtk('gtk_file_chooser_set_select_multiple', dialog, takesMany)
    gtk('gtk_file_chooser_set_current_folder', dialog, folder)
    for shown in filters:
        add_filter(dialog, *shown)
    keep_above(dialog, parent)
    return ask_to_save(dialog, name) if action == 'save' else ask_to_open(dialog, action == 'folder')


print(json.dumps(choose(**json.loads(sys.argv[1]))))
