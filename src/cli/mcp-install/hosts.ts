import { join } from 'node:path';
import type { Environment } from '../../server/config/settings.ts';

export interface Machine {
  home: string;
  platform: NodeJS.Platform;
  env: Environment;
}

export interface Host {
  title: string;
  format: 'json' | 'toml';
  /** The key under which the file lists its servers. */
  section: string;
  /** Its entries name their transport. */
  hasType?: true;
  /** It has no build that runs inside WSL, and so starts the server from Windows. */
  runsOutsideWsl?: true;
  userFile(machine: Machine): string;
  projectFile?: string;
  nextStep: string;
}

function appSettings({ home, platform, env }: Machine): string {
  if (platform === 'darwin') return join(home, 'Library', 'Application Support');
  return env.XDG_CONFIG_HOME || join(home, '.config');
}

export const HOSTS: Record<string, Host> = {
  'claude-code': {
    title: 'Claude Code',
    format: 'json',
    section: 'mcpServers',
    hasType: true,
    userFile: ({ home, env }) => join(env.CLAUDE_CONFIG_DIR || home, '.claude.json'),
    projectFile: '.mcp.json',
    nextStep: 'Start Claude Code again, and look under /mcp.',
  },
  'claude-desktop': {
    title: 'Claude Desktop',
    format: 'json',
    section: 'mcpServers',
    runsOutsideWsl: true,
    userFile: (machine) => join(appSettings(machine), 'Claude', 'claude_desktop_config.json'),
    nextStep: 'Quit Claude Desktop, and open it again.',
  },
  cursor: {
    title: 'Cursor',
    format: 'json',
    section: 'mcpServers',
    hasType: true,
    userFile: ({ home }) => join(home, '.cursor', 'mcp.json'),
    projectFile: '.cursor/mcp.json',
    nextStep: "Check that it is switched on in Cursor's MCP settings.",
  },
  vscode: {
    title: 'VS Code',
    format: 'json',
    section: 'servers',
    hasType: true,
    userFile: (machine) =>
      machine.env.WSL_DISTRO_NAME
        ? join(machine.home, '.vscode-server', 'data', 'User', 'mcp.json')
        : join(appSettings(machine), 'Code', 'User', 'mcp.json'),
    projectFile: '.vscode/mcp.json',
    nextStep: 'Run "MCP: List Servers" in VS Code, and start it.',
  },
  codex: {
    title: 'Codex',
    format: 'toml',
    section: 'mcp_servers',
    userFile: ({ home, env }) => join(env.CODEX_HOME || join(home, '.codex'), 'config.toml'),
    projectFile: '.codex/config.toml',
    nextStep: 'Start Codex again, and look under /mcp.',
  },
};
