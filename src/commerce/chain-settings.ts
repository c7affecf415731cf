export type ChainSettings = { kind: 'none' } | { kind: 'local' };
