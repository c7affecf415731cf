import { type Problem, problemOf } from '../client/session-api.ts';
import { emit } from './custom-element.ts';
import { part, setText } from './dom.ts';

const TOAST_MS = 3000;
const TOAST_MS_PER_CHAR = 60;

/** Shows short messages. A problem is also sent from the element that it concerns, as `errorEvent`. */
export function createToast(errorEvent: string) {
  const node = part('div', 'toast');
  node.role = 'status';
  let timer: ReturnType<typeof setTimeout> | undefined;

  function say(message: string): void {
    setText(node, message);
    clearTimeout(timer);
    if (message) timer = setTimeout(say, TOAST_MS + message.length * TOAST_MS_PER_CHAR, '');
  }

  function report(element: Element, problem: Problem): void {
    say(problem.message);
    emit(element, errorEvent, problem);
  }

  const attempt = (element: Element) => (work: () => Promise<unknown>) =>
    work().catch((error) => report(element, problemOf(error)));
  return { node, say, report, attempt };
}
