/** The error in the event of a wait, or of a request for a person, whose caller hung up. */
export const WITHDRAWN = 'Its caller withdrew it.';
