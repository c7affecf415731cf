import { CLIENT_CERT_FLAGS, OWN_WALLET_FLAGS } from './hire-flags.ts';
import type { Flags } from './invocation.ts';

export const MCP_FLAGS: Flags = {
  maxSpend: { value: 'USD', help: "the most that this host's sessions may cost in all" },
  ...OWN_WALLET_FLAGS,
  share: { value: 'DIR', repeatable: true, help: 'the host may send files from here (default: this folder)' },
  secretsFile: { value: 'FILE', help: 'secrets, each with its domains, that every session may type' },
  allTools: { help: 'list the tools for rooms and payments even where they do not seem to apply' },
  ...CLIENT_CERT_FLAGS,
  server: { value: 'URL', help: 'use this server, with the key in AGENT_COMPUTER_API_KEY' },
};
