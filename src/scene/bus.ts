export type Emotion = 'concern' | 'celebration' | 'patience' | 'curiosity' | 'empathy';

/** An avatar looks at one of three things, or at a point of the picture with both coordinates from 0 to 1. */
export type GazeTarget = 'user' | 'screen' | 'keyboard' | { x: number; y: number };

/** The vocabulary is three.ws's, plus `control`. */
export interface BusPayloads {
  /** `sentiment` runs from -1 to 1. */
  speak: { text: string; sentiment?: number };
  /** Thinking lasts until the next message about work. */
  think: { thought?: string };
  /** `duration` is in milliseconds. */
  gesture: { name: string; duration?: number };
  emote: { trigger: Emotion; weight?: number };
  'look-at': { target: GazeTarget };
  'perform-skill': { skill: string; args?: { text?: string }; animationHint?: string };
  'skill-done': { skill: string; result?: unknown };
  'skill-error': { skill: string; error: string };
  remember: { content: string; memoryId?: string };
  'load-start': { url: string };
  'load-end': { url: string; error?: string };
  'pay-intent': { endpoint?: string };
  'pay-failed': { error: string };
  'pay-settled': { amount: string; network: string; payer?: string; transaction?: string };
  /** `holder` says who has the computer, as this agent sees it. */
  control: { holder: 'self' | 'other' | 'person' | null; needsHelp: boolean };
}

export type BusType = keyof BusPayloads;

export type BusMessage<Type extends BusType = BusType> = {
  [Each in Type]: { type: Each; payload: BusPayloads[Each]; timestamp: number; agentId?: string; sourceSkill?: string };
}[Type];

const MAX_HISTORY = 200;

/** Each message for one agent is the `detail` of a CustomEvent of its own type, and of one of type `*`. */
export class AgentBus extends EventTarget {
  agentId: string | undefined;
  readonly history: BusMessage[] = [];

  constructor(agentId?: string) {
    super();
    this.agentId = agentId;
  }

  emit<Type extends BusType>(type: Type, payload: BusPayloads[Type], sourceSkill?: string): void {
    const detail = { type, payload, timestamp: Date.now(), agentId: this.agentId, sourceSkill } as BusMessage;
    if (this.history.push(detail) > MAX_HISTORY) this.history.shift();
    this.dispatchEvent(new CustomEvent(type, { detail }));
    this.dispatchEvent(new CustomEvent('*', { detail }));
  }

  /** Returns the way to stop listening. */
  on<Type extends BusType | '*'>(
    type: Type,
    listener: (message: BusMessage<Type extends BusType ? Type : BusType>) => void,
  ): () => void {
    const hear = (event: Event) => listener((event as CustomEvent).detail);
    this.addEventListener(type, hear);
    return () => this.removeEventListener(type, hear);
  }
}
