import type { SessionView } from '../client/session-view.ts';
import type { VideoTransport } from '../client/video-fallback.ts';

export function emit(element: Element, name: string, detail: unknown): void {
  element.dispatchEvent(new CustomEvent(name, { detail, bubbles: true, composed: true }));
}

/** Sends a view's changes from `element` as `session:` events. A session that cannot be shown sends `errorEvent`. */
export function forwardEvents(view: SessionView, element: Element, errorEvent: string): void {
  let { phase } = view.state;
  let { status } = view.takeover;
  view.on('event', (event) => emit(element, 'session:event', event));
  view.on('state', (state) => {
    emit(element, 'session:state', state);
    if (state.phase === phase) return;
    phase = state.phase;
    if (state.problem) emit(element, errorEvent, state.problem);
    if (phase === 'ended') emit(element, 'session:end', state.session);
  });
  view.takeover.on('change', () => {
    if (view.takeover.status === status) return;
    status = view.takeover.status;
    emit(element, 'session:control', { status });
  });
}

export function readVideoAttribute(element: Element): VideoTransport[] | undefined {
  const names = element.getAttribute('video')?.split(/\s+/);
  return names?.filter((name) => name === 'webrtc' || name === 'http');
}

/** Defines string properties that read and write attributes. `attributes` maps each property's name to its attribute. */
export function reflectAttributes(prototype: HTMLElement, attributes: Record<string, string>): void {
  for (const [name, attribute] of Object.entries(attributes)) {
    Object.defineProperty(prototype, name, {
      get(this: HTMLElement) {
        return this.getAttribute(attribute) ?? '';
      },
      set(this: HTMLElement, value: string | null | undefined) {
        this.setAttribute(attribute, value ?? '');
      },
    });
  }
}

/** A property that was set before the element was defined hides its accessor, so this sets each such property again. */
export function upgradeProperties(element: HTMLElement, names: string[]): void {
  for (const name of names.filter((each) => Object.hasOwn(element, each))) {
    const value = Reflect.get(element, name);
    Reflect.deleteProperty(element, name);
    Reflect.set(element, name, value);
  }
}
