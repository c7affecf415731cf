// This file imports nothing, so that the SDK and the command line can use it without loading the schemas.

export const DEFAULT_AGENT_ID = 'default';

export const ENGINE_NAMES = ['stagehand', 'browser-use'];

/** The defaults of a hire that a client needs in order to work out its cost. */
export const HIRE_DEFAULTS = { tier: 'browser', maxDurationS: 900, prepayMinutes: 1 } as const;
