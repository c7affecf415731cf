// This program runs Stagehand's agent on one assignment. Its argument is the path of Stagehand's package.json.
import { rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Socket } from 'node:net';
import { basename } from 'node:path';
import { createInterface } from 'node:readline';
import type { LanguageModelV2 } from '@ai-sdk/provider';
import { z } from 'zod';
import { messageOf } from '../../../base/errors.ts';
import { isRecord } from '../../../base/json.ts';
import type { Assignment, DoneMessage, Reply } from './messages.ts';
import { type Connection, Dialogs } from './stagehand-dialogs.ts';
import { createRelayedModel, type Server } from './stagehand-model.ts';

/** Stagehand's own timeout would count the wait for the model, so the server enforces one that does not. */
const TOOL_TIMEOUT_MS = 86_400_000;
const READ_ONLY_TOOLS = new Set(['ariaTree', 'screenshot', 'think', 'wait']);

/** These types describe the parts of Stagehand that we use, because it is not a dependency. */
interface Library {
  AISdkClient: new (options: { model: LanguageModelV2 }) => object;
  Stagehand: new (options: object) => Stagehand;
}

interface Stagehand {
  context: { conn: Connection };
  init(): Promise<void>;
  agent(options: object): { execute(options: object): Promise<AgentResult> };
}

interface AgentResult {
  message: string;
  actions: { type: string; taskComplete?: unknown }[];
  output?: { json?: unknown };
}

interface StepPart {
  type: string;
  toolName?: string;
  output?: unknown;
  error?: unknown;
}

function connect(): { server: Server; assigned: Promise<Assignment> } {
  const socket = new Socket({ fd: 3 });
  const waiting = new Map<number, (content: Reply['content']) => void>();
  let lastId = 0;
  const lines = createInterface({ input: socket }).on('error', exitAndCleanUp).on('close', exitAndCleanUp);
  const assigned = new Promise<Assignment>((resolve) => {
    lines.on('line', (line) => {
      const message: Assignment | Reply = JSON.parse(line);
      if (!('id' in message)) return resolve(message);
      waiting.get(message.id)?.(message.content);
      waiting.delete(message.id);
    });
  });
  const server: Server = {
    tell: (message) => socket.write(`${JSON.stringify(message)}\n`),
    ask: (question) =>
      new Promise((resolve) => {
        waiting.set(++lastId, resolve);
        server.tell({ type: 'ask', id: lastId, ...question });
      }),
  };
  return { server, assigned };
}

/** Runs when the server has died, and so cannot remove the sidecar's folder. */
function exitAndCleanUp(): never {
  const folder = process.cwd();
  if (basename(folder).startsWith('agent-computer-engine-')) rmSync(folder, { recursive: true, force: true });
  process.exit(1);
}

/** Stagehand's tools catch their errors, and `fillForm` reports success whatever became of its fields. */
function findError({ type, error, output }: StepPart): string | undefined {
  if (type === 'tool-error') return messageOf(error);
  if (!isRecord(output)) return undefined;
  const failed = [output, ...(Array.isArray(output.actions) ? output.actions : [])].find((it) => it.success === false);
  return failed && String(failed.error ?? failed.message ?? `Could not do this: ${failed.action}`);
}

function reportStep(server: Server, parts: StepPart[]): void {
  const results = parts.filter(
    ({ type, toolName = '' }) => /^tool-(result|error)$/.test(type) && !READ_ONLY_TOOLS.has(toolName),
  );
  if (results.length === 0) return;
  const outcome = JSON.stringify(results.map(({ output }) => output));
  server.tell({ type: 'did', outcome, error: results.map(findError).find(Boolean) });
}

async function runAgent(
  { Stagehand, AISdkClient }: Library,
  assignment: Assignment,
  server: Server,
): Promise<DoneMessage> {
  const dialogs = new Dialogs(server, assignment.task);
  const model = createRelayedModel({
    ...server,
    ask: (asked) => server.ask(asked.purpose === 'detail' ? asked : { ...asked, prompt: dialogs.addTo(asked.prompt) }),
  });
  const stagehand = new Stagehand({
    env: 'LOCAL',
    localBrowserLaunchOptions: { cdpUrl: assignment.cdpUrl },
    // The agent needs this method, which the exported client lacks.
    llmClient: Object.assign(new AISdkClient({ model }), { getLanguageModel: () => model }),
    disableAPI: true,
    // Stagehand needs this flag for callbacks, for our own tool and for an output.
    experimental: true,
    disablePino: true,
    verbose: 0,
    logger: () => {},
  });
  await stagehand.init();
  dialogs.watch(stagehand.context.conn);
  const askHuman = {
    description: 'Have a person take over the browser, for a login, a code or a CAPTCHA.',
    inputSchema: z.object({ reason: z.string() }),
    execute: ({ reason }: { reason: string }) => new Promise(() => server.tell({ type: 'ask_human', reason })),
  };
  const agent = stagehand.agent({ mode: 'dom', systemPrompt: assignment.instructions, tools: { ask_human: askHuman } });
  const result = await agent.execute({
    instruction: assignment.task,
    maxSteps: assignment.maxSteps,
    toolTimeout: TOOL_TIMEOUT_MS,
    output: assignment.outputWanted ? z.object({ json: z.string().describe(assignment.outputWanted) }) : undefined,
    callbacks: { onStepFinish: ({ content }: { content: StepPart[] }) => reportStep(server, content) },
  });
  return toDoneMessage(result);
}

/** Ignores Stagehand's own `success`, which is true even if the model gave no verdict. */
function toDoneMessage({ message, actions, output }: AgentResult): DoneMessage {
  const succeeded = actions.findLast(({ type }) => type === 'done')?.taskComplete === true;
  const isFiller = !succeeded && message === 'Task execution completed';
  const summary = isFiller ? 'The model did not say whether the task was done.' : String(message);
  const json = output?.json;
  return { type: 'done', succeeded, summary, output: typeof json === 'string' ? json : JSON.stringify(json) };
}

async function main(manifest: string): Promise<void> {
  const { server, assigned } = connect();
  const crash = (error: unknown): void =>
    server.tell({ type: 'crashed', error: messageOf(error).split('\n')[0] ?? '' });
  process.on('uncaughtException', crash);
  // Stagehand leaves some commands unawaited, and they fail when their page is gone. This process has no log.
  process.on('unhandledRejection', () => {});
  try {
    const library: Library = createRequire(manifest)('@browserbasehq/stagehand');
    server.tell({ type: 'loaded' });
    server.tell(await runAgent(library, await assigned, server));
  } catch (error) {
    crash(error);
  }
}

await main(process.argv[2] ?? '');
