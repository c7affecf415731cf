/** A setting as the command line shows it. `--data-dir` is also `AGENT_COMPUTER_DATA_DIR`, and `dataDir` in code. */
export interface Flag {
  name: string;
  /** What its value is called. A flag with none is a switch. */
  value?: string;
  help: string;
  /** In the environment, values are separated by commas. */
  repeatable?: boolean;
}

// This file imports nothing, so that `--help` does not load the server.

export const DATA_FLAGS: Flag[] = [
  { name: 'data-dir', value: 'DIR', help: 'database, keys, files and local chains (default: ~/.agent-computer)' },
];

export const STORE_FLAGS: Flag[] = [
  { name: 'store', value: 'DIR|s3://BUCKET', help: 'where files and recordings go (default: the data folder)' },
  { name: 's3-endpoint', value: 'URL', help: "that bucket's server (default: Amazon's)" },
];

export const MONEY_FLAGS: Flag[] = [
  { name: 'price', value: 'USD', help: "the default agent's price per minute; 0 turns payment off (default: 0.02)" },
  { name: 'three-price', value: 'N', help: "the default agent's price per minute in $THREE (default: not taken)" },
  { name: 'evm-network', value: 'NAME', help: 'base or base-sepolia (default with no network: local test chains)' },
  { name: 'evm-rpc-url', value: 'URL', help: 'a node of that network' },
  { name: 'evm-facilitator-url', value: 'URL', help: 'settles in place of AGENT_COMPUTER_EVM_OPERATOR_KEY' },
  { name: 'evm-pay-to', value: 'ADDRESS', help: 'where the default agent is paid (default: its managed wallet)' },
  { name: 'solana-network', value: 'NAME', help: 'mainnet or devnet' },
  { name: 'solana-rpc-url', value: 'URL', help: 'a node of that network' },
  { name: 'solana-facilitator-url', value: 'URL', help: 'settles in place of AGENT_COMPUTER_SOLANA_OPERATOR_KEY' },
  { name: 'solana-pay-to', value: 'ADDRESS', help: 'where the default agent is paid (default: its managed wallet)' },
  { name: 'minute-ms', value: 'N', help: 'a shorter billing period, for local test money only (default: 60000)' },
];

const VIDEO_FLAGS: Flag[] = [
  { name: 'ffmpeg', value: 'PATH|off', help: 'makes video and recordings (default: the one on PATH)' },
  { name: 'video-fps', value: 'N', help: 'frames a second in video and recordings (default: 15)' },
  { name: 'video-kbps', value: 'N', help: 'their bit rate while the picture moves (default: 2000)' },
  { name: 'max-viewers', value: 'N', help: 'of one session at once (default: 250)' },
  { name: 'max-webrtc-viewers', value: 'N', help: 'on this server; the rest get video over HTTP (default: 20)' },
  { name: 'recording-hours', value: 'N', help: 'how long they are kept; 0 makes none (default: --retention-hours)' },
  { name: 'max-recording-mb', value: 'N', help: 'a recording stops at this size (default: 500)' },
  { name: 'webrtc-address', value: 'IP', help: 'where viewers send UDP (default: where their request arrived)' },
  { name: 'webrtc-ports', value: 'FROM-TO', help: 'UDP ports, one for each WebRTC viewer (default: any)' },
  { name: 'turn-url', value: 'URL', repeatable: true, help: 'a relay for viewers; needs AGENT_COMPUTER_TURN_SECRET' },
];

const DESKTOP_FLAGS: Flag[] = [
  { name: 'desktop', value: 'jail|vm|cua|off', help: 'where desktops come from (default: jail, if installed)' },
  { name: 'warm-desktops', value: 'N', help: 'unused desktops kept ready (default: 0)' },
  { name: 'cua-url', value: 'URL', help: 'a running cua computer-server, for --desktop cua' },
  { name: 'cua-container', value: 'NAME', help: "its name in cua's cloud, whose key is CUA_API_KEY" },
  { name: 'vm-dir', value: 'DIR', help: "where the VM's kernel is kept (default: ~/.cache/agent-computer/vm)" },
  { name: 'vm-accelerator', value: 'tcg|kvm', help: 'tcg emulates the processor (default: tcg)' },
];

export const SERVE_FLAGS: Flag[] = [
  { name: 'host', value: 'HOST', help: 'the address to listen on (default: 127.0.0.1)' },
  { name: 'port', value: 'N', help: '0 takes a free one (default: 4020)' },
  { name: 'public-url', value: 'URL', help: 'the address in links, sign-in and Host checks' },
  { name: 'allow-origin', value: 'ORIGIN', repeatable: true, help: 'a site that may frame /embed/:id' },
  ...DATA_FLAGS,
  ...STORE_FLAGS,
  ...MONEY_FLAGS,
  { name: 'signup', value: 'closed|open', help: 'whether a new wallet may open an account (default: closed)' },
  { name: 'sessions-per-hirer', value: 'N', help: 'open at once for one account or payer (default: 10)' },
  { name: 'hires-per-minute', value: 'N', help: 'for one account or payer (default: 60)' },
  { name: 'requests-per-minute', value: 'N', help: 'for one account, or one address with no key (default: 3000)' },
  { name: 'trust-proxy', value: 'N', help: 'reverse proxies in front, whose X-Forwarded-For counts (default: 0)' },
  { name: 'anchor', value: 'off|evm|solana', help: 'open and close each job on that chain (default: off)' },
  { name: 'identity-registry', value: 'ADDRESS', help: 'the ERC-8004 registry that agents register on' },
  { name: 'reputation-registry', value: 'ADDRESS', help: 'the ERC-8004 registry that takes feedback' },
  { name: 'model', value: 'PROVIDER/ID', help: 'the default model (default: by the provider key that is set)' },
  { name: 'model-base-url', value: 'URL', help: "the default model's server" },
  { name: 'allow-model', value: 'PROVIDER/ID', repeatable: true, help: 'another model that hirers may pick' },
  { name: 'tokens-per-minute', value: 'N', help: "a session's budget on the operator's keys (default: 200000)" },
  { name: 'step-timeout', value: 'SECONDS', help: 'the longest wait for one answer of a model (default: 120)' },
  { name: 'stagehand-dir', value: 'DIR', help: 'where Stagehand was installed (default: beside this package)' },
  { name: 'browser-use-dir', value: 'DIR', help: "browser-use's virtual environment (default: the one on PATH)" },
  { name: 'allow-private', value: 'HOST:PORT', repeatable: true, help: 'a private address that computers may reach' },
  { name: 'max-sessions', value: 'N', help: "this node's capacity (default: 8)" },
  { name: 'warm', value: 'N', help: 'unused computers kept ready (default: 1)' },
  { name: 'memory-limit-mb', value: 'N', help: 'the memory that one computer may use (default: 2048)' },
  { name: 'cpu-limit-s', value: 'N', help: 'its CPU seconds in any minute (default: 40 for each core, at least 110)' },
  { name: 'process-limit', value: 'N', help: 'its processes and threads (default: 2048)' },
  { name: 'disk-limit-mb', value: 'N', help: 'the size of its files (default: 1536)' },
  { name: 'chromium', value: 'PATH', help: 'the browser to run (default: the one that doctor finds)' },
  { name: 'remote-cdp', value: 'URL', help: 'run sessions in that browser, with no jail or egress policy of ours' },
  { name: 'steel-url', value: 'URL', help: 'likewise on a Steel server, one session at a time' },
  { name: 'allow-unjailed', help: 'serve other machines, or real money, where no jail can be had' },
  { name: 'retention-hours', value: 'N', help: "how long an ended session's files are kept (default: 168)" },
  { name: 'log-retention-days', value: 'N', help: 'erase a session this long after its end (default: never)' },
  ...DESKTOP_FLAGS,
  ...VIDEO_FLAGS,
  { name: 'demo-shop', value: 'on|off', help: 'serve the demo shop on a loopback port (default: on)' },
  { name: 'exit-when-idle', value: 'SECONDS', help: 'stop after this long with no session and no request' },
  { name: 'drain-seconds', value: 'N', help: 'how long SIGTERM waits for sessions (default: 0; with REDIS_URL 300)' },
  { name: 'log-level', value: 'LEVEL', help: 'debug, info, warn, error or silent (default: info)' },
];

export const NODE_FLAGS: Flag[] = [
  { name: 'node-url', value: 'URL', help: 'where other nodes reach this one (default: its own address and port)' },
  { name: 'port', value: 'N', help: '0 takes a free one (default: 4021)' },
  ...SERVE_FLAGS.filter(({ name }) => !['port', 'demo-shop', 'exit-when-idle'].includes(name)),
];

export const keyOf = (name: string): string => name.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
export const flagOf = (key: string): string => `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
export const variableOf = (name: string): string => `AGENT_COMPUTER_${name.toUpperCase().replaceAll('-', '_')}`;
