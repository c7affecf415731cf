import type { Flags } from './invocation.ts';

// `hire-request.ts` reads these. Every field of a hire has one, and a test holds them to that.

export const CLIENT_CERT_FLAGS: Flags = {
  clientCert: { value: 'FILE', repeatable: true, help: 'a client certificate and its key: PKCS#12, or PEM files' },
  clientCertOrigin: { value: 'ORIGIN', repeatable: true, help: 'an https:// origin that may see it' },
  clientCertPassphraseFile: { value: 'FILE', help: "holds its key's passphrase" },
};

export const OWN_WALLET_FLAGS = {
  maxSpendThree: { value: 'TOKENS', help: 'the most $THREE that AGENT_COMPUTER_WALLET_KEY may pay in all' },
} satisfies Flags;

export const HIRE_FLAGS = {
  url: { value: 'URL', help: 'the page to start on' },
  playbook: { value: 'FILE', help: 'fixed steps in JSON or YAML, which need no model' },
  param: { value: 'K=V', repeatable: true, help: "one of the playbook's parameters" },
  file: { value: 'FILE', repeatable: true, help: 'a file that the session starts with' },
  repair: { help: 'let the model see the page and do a step that no longer matches' },
  allowDomain: { value: 'DOMAIN', repeatable: true, help: 'let the computer reach only these sites' },
  windowed: { help: 'a full browser, for sites that refuse a headless one' },
  profile: { value: 'NAME', help: 'start from this saved login' },
  saveProfile: { help: 'write the login back to --profile at the end' },
  secretsFile: { value: 'FILE', help: 'JSON or YAML: {NAME: {value or totp, domains}}' },
  secret: { value: 'NAME', repeatable: true, help: "one of the account's stored secrets" },
  ...CLIENT_CERT_FLAGS,
  signRequests: { help: "sign the browser's requests with the agent's key (Web Bot Auth)" },
  brain: { value: 'NAME', help: 'stagehand or browser-use, in place of the default' },
  agent: { value: 'ID', help: 'the agent to hire' },
  trustAgent: { help: "let another account's agent use your logins and memories on any site" },
  maxSpend: { value: 'USD', help: 'the most that this session may cost' },
  maxPrice: { value: 'USD', help: 'refuse to start if a minute costs more' },
  maxPriceThree: { value: 'TOKENS', help: 'the same, for the price in $THREE' },
  maxDuration: { value: 'SECONDS', help: 'the longest that it may run (default: 900)' },
  tier: { value: 'browser|desktop', help: 'the kind of computer (default: browser)' },
  outputSchema: { value: 'FILE', help: "a JSON Schema for the result's output" },
  useModel: { value: 'PROVIDER/ID', help: "one of the server's models, or with --use-model-key-file your own" },
  useModelKeyFile: { value: 'FILE', help: 'holds your API key for that model' },
  useModelUrl: { value: 'URL', help: "that model's server" },
  maxSteps: { value: 'N', help: 'the most steps that the model may take' },
  idleTimeout: { value: 'SECONDS', help: 'end after this long with nothing to do (default: 300)' },
  keepAlive: { help: 'stay live after the task, for follow-ups' },
  queueTimeout: { value: 'SECONDS', help: 'wait this long for a free computer' },
  payWith: { value: 'wallet|x402', help: "the account's wallet, or AGENT_COMPUTER_WALLET_KEY" },
  asset: { value: 'USDC|THREE', help: 'what to pay in' },
  network: { value: 'ID', help: 'the chain to pay on, such as eip155:8453' },
  prepayMinutes: { value: 'N', help: 'pay for this many minutes at the start' },
  visibility: { value: 'private|public', help: 'anyone may watch a public session (default: private)' },
  record: { value: 'on|off', help: 'keep a replay (default: on, except on a desktop with secrets)' },
  webhook: { value: 'URL', help: 'told when the session needs a person, and when it ends' },
  webhookSecretFile: { value: 'FILE', help: 'holds the whsec_ secret that signs those requests' },
  denyDomain: { value: 'DOMAIN', repeatable: true, help: 'keep the computer from these sites' },
  proxy: { value: 'URL', help: 'an upstream proxy; give one with a password in AGENT_COMPUTER_PROXY' },
  viewport: { value: 'WxH[@SCALE]', help: "the page's size, such as 1280x720" },
  device: { value: 'phone|tablet', help: "a touch screen of that size, and Android's user agent" },
  userAgent: { value: 'TEXT', help: "the browser's user agent" },
  geolocation: { value: 'LAT,LON[,METRES]', help: 'the position that sites are given' },
  permission: { value: 'NAME', repeatable: true, help: 'clipboard-read, notifications or persistent-storage' },
  locale: { value: 'TAG', help: "the browser's language, such as en-GB" },
  timeZone: { value: 'ZONE', help: "the browser's time zone, such as Europe/Paris" },
} satisfies Flags;

const { keepAlive: _keepAlive, ...LIVE_FLAGS } = HIRE_FLAGS;

/** A session that `sessions start` hires always stays live, and need not be one that does a task. */
export const START_FLAGS = {
  ...LIVE_FLAGS,
  room: { value: 'ID', help: "join this room's computer, in place of hiring one" },
  guidedLogin: { help: 'a person signs in at --url, and saves that as --profile' },
} satisfies Flags;
