import { execFile, spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { call, finish, startModelServer } from './support/model-server.ts';
import { LATE_OPTIMISING } from './support/node-flags.js';
import { skipWithout } from './support/programs.ts';
import { scratchFolder } from './support/scratch.ts';

const noPython = skipWithout('python3', !spawnSync('python3', ['--version']).error);

// Like the real servers, this one asks for every address. It tells the verifier which one it got.
const SERVER = `
import http.server, json, sys
state = None
class Handler(http.server.SimpleHTTPRequestHandler):
    def do_PUT(self):
        global state
        state = json.loads(self.rfile.read(int(self.headers['Content-Length'])))
        self.send_response(200); self.end_headers()
    def do_GET(self):
        if self.path != '/api/state': return super().do_GET()
        if state is None: return self.send_error(404)
        self.send_response(200); self.end_headers()
        self.wfile.write(json.dumps({**state, 'address': self.server.socket.getsockname()[0]}).encode())
http.server.ThreadingHTTPServer(('', int(sys.argv[2])), Handler).serve_forever()
`;

const PAGE = `<title>Lamp</title><button onclick="localStorage.lamp = this.textContent = 'Lit'; push()">Light</button>
<script>
  const push = () => fetch('/api/state', { method: 'PUT', body: JSON.stringify({ lamp: localStorage.lamp ?? 'Dark' }) });
  push();
</script>`;

const VERIFIER = `
import json, urllib.request
def verify(server_url):
    state = json.load(urllib.request.urlopen(server_url + '/api/state'))
    print('Verifiers may print.')
    return state['lamp'] == 'Lit', f"{state['lamp']} on {state['address']}"
`;

function makeClone(changes = {}) {
  const task = (id, difficulty, verifier = 'lit') => ({
    id,
    difficulty,
    instruction: `Light the lamp (${id}).`,
    verify: `real-tasks/${verifier}.py`,
  });
  const tasks = [task('e1', 'easy'), task('h1', 'hard'), task('h2', 'hard'), task('h3', 'hard', 'throws')];
  const files = {
    'lamp/server.py': SERVER,
    'lamp/index.html': PAGE,
    'lamp/real-tasks.json': JSON.stringify(tasks),
    'lamp/real-tasks/lit.py': VERIFIER,
    'lamp/real-tasks/throws.py': "def verify(server_url):\n    return {}['gone']\n",
    'other/real-tasks.json': 'An app that is not chosen is not read.',
    ...changes,
  };
  const clone = scratchFolder();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(clone, 'apps', name)), { recursive: true });
    writeFileSync(join(clone, 'apps', name), text);
  }
  return clone;
}

async function evaluate(args, script = [], provider = 'openai-compatible') {
  const model = await startModelServer(script);
  onTestFinished(model.close);
  const out = join(scratchFolder(), 'eval.json');
  const flags = ['--model', `${provider}/scripted`, '--model-base-url', model.baseUrl, '--out', out];
  const keys = { ANTHROPIC_API_KEY: 'test-key-1', OPENAI_API_KEY: 'test-key-2', GEMINI_API_KEY: 'test-key-3' };
  const ended = await new Promise((resolve) => {
    const done = (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr });
    const command = [...LATE_OPTIMISING, 'eval/main.js', ...flags, ...args];
    execFile(process.execPath, command, { env: { ...process.env, ...keys } }, done);
  });
  return { ...ended, requests: model.requests, report: () => JSON.parse(readFileSync(out, 'utf8')) };
}

const light = call('click', { target: { role: 'button', name: 'Light' } });

describe.skipIf(noPython)('npm run eval -- --webarena', () => {
  test('scores each episode by its verifier, from a fresh state, on loopback, and leaves the clone alone', async () => {
    const clone = makeClone();
    const before = readdirSync(clone, { recursive: true });
    const peek = ({ text }) => call('navigate', { url: `${/http:\/\/[\d.:]+/.exec(text)}/real-tasks/lit%2Epy` });
    const giveUp = call('finish', { status: 'failed', summary: 'No.' });
    const script = [light, finish('Lit.'), finish('Lit, I say.'), peek, call('observe'), giveUp];
    const run = await evaluate(['--webarena', clone, '--apps', 'lamp', '--difficulty', 'hard'], script);

    expect(run.code, run.stderr).toBe(0);
    const { details, ...total } = run.report();
    expect(details).toMatchObject([
      { name: 'lamp/h1', solved: true, falseClaim: false, turns: 2, verdict: 'Lit on 127.0.0.1' },
      { name: 'lamp/h2', solved: false, falseClaim: true, turns: 1, verdict: 'Dark on 127.0.0.1' },
      { name: 'lamp/h3', solved: false, falseClaim: false, turns: 3, verifierFailed: true },
    ]);
    const medianChars = details.map(({ chars }) => chars).sort((one, other) => one - other)[1];
    expect(total).toMatchObject({ episodes: 3, solved: 1, falseClaims: 1, medianTurns: 2, medianChars });
    expect(run.stdout).toMatch(/missed {2}lamp\/h2: 1 turns, \d+ characters, \d+ s, a false claim/);
    expect(run.requests.at(-1).text).toContain('404');
    expect(run.requests.at(-1).text).not.toContain('def verify');
    expect(readdirSync(clone, { recursive: true })).toEqual(before);
  });

  test('counts each character once, and alike for every provider', async () => {
    const args = ['--webarena', makeClone(), '--tasks', 'lamp/e1'];
    const overloaded = { status: 503 };
    const note = call('remember', { note: 'Twice.' });
    const script = [note, note, overloaded, call('screenshot'), light, finish('Lit.')];
    const run = await evaluate(args, script);

    // Nothing was dropped from this conversation, so its last request holds each message once.
    const { messages, tools } = run.requests.at(-1).body;
    const textOf = ({ content }) => (Array.isArray(content) ? content.map(({ text }) => text).join('') : content);
    const charsOf = (...roles) =>
      messages
        .filter(({ role }) => roles.includes(role))
        .map(textOf)
        .join('').length;
    const replies = messages.flatMap((message) => message.tool_calls ?? []).map((made) => made.function.arguments);
    const counts = {
      turns: 5,
      pictures: 1,
      chars: charsOf('user', 'tool'),
      replyChars: replies.join('').length,
      systemChars: charsOf('system'),
    };
    expect(run.report().details).toMatchObject([{ ...counts, solved: true, toolChars: JSON.stringify(tools).length }]);
    for (const provider of ['anthropic', 'openai', 'google']) {
      expect((await evaluate(args, script, provider)).report().details, provider).toMatchObject([counts]);
    }
  });

  test.each([
    [['--apps', 'lamb'], {}, 'There is no app "lamb". The apps are: lamp, other.'],
    [['--tasks', 'lamp/h9'], {}, 'There is no task "lamp/h9"'],
    [['--tasks', 'lamp/e1', '--difficulty', 'hard'], {}, 'None of the chosen tasks is hard.'],
    [['--difficulty', 'tough'], {}, 'It must be among easy, medium, hard.'],
    [['--apps', 'other'], {}, 'real-tasks.json is not a list of tasks'],
    [['--webarena', 'docs'], {}, 'docs has no apps/*/real-tasks.json'],
    [['--apps', 'lamp'], { 'lamp/real-tasks/lit.py': 'import not_installed' }, 'pip install not_installed'],
    [['--apps', 'lamp'], { 'lamp/server.py': 'raise Exception("No lamp oil")' }, 'No lamp oil'],
  ])('says what is wrong with %j %j before it asks the model', async (args, changes, complaint) => {
    const run = await evaluate(['--webarena', makeClone(changes), ...args]);
    expect(run).toMatchObject({ code: 1, stderr: expect.stringContaining(complaint), requests: [] });
  });
});
