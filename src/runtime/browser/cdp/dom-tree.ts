/** Asks for a node's descendants, through frames and shadow roots. The browser refuses to send a much deeper tree. */
export const TREE = { depth: 40, pierce: true };
