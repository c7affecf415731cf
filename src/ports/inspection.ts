/** A message that a page shows about what was just done, such as a banner, a toast or a field's error. */
export interface PageAlert {
  /** It stays the same while the page goes on showing this very message. */
  key: string;
  text: string;
  isError: boolean;
  /** Whether it is the browser's own objection to a field's value, which it shows only when a form is sent. */
  isValidation?: true;
}
