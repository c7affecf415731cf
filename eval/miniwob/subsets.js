/** Named lists of tasks for `--tasks`. */
export const SUBSETS = {
  // Short tasks that text alone can solve, one of each kind, for a small model on a slow machine.
  small: [
    'choose-list',
    'click-button',
    'click-button-sequence',
    'click-checkboxes',
    'click-collapsible',
    'click-dialog',
    'click-link',
    'click-option',
    'click-tab',
    'enter-text',
    'focus-text',
    'read-table',
  ],
};
