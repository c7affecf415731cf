// A brain and a computer, with no server. It replays a playbook, or does a task if you give one and a provider's key:
//   node examples/brain.js
//   ANTHROPIC_API_KEY=... node examples/brain.js "Greet Grace, and tell me what the page answers"
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createBrain, openModels } from 'agent-computer/brain';
import { openComputer } from 'agent-computer/runtime';

const PAGE = `<label>Name <input id="who"></label>
<button onclick="answer.textContent = 'Answer: Hello, ' + who.value">Greet</button><p id="answer"></p>`;

const PLAYBOOK = `
- { type: type, target: { role: textbox, name: Name }, text: '{{name}}' }
- { type: click, target: { role: button, name: Greet } }
- { type: extract, name: answer, after: 'Answer:' }
`;

const task = process.argv[2];
const brain = task
  ? createBrain({ task, model: openModels({ env: process.env }).choose() })
  : createBrain({ playbook: PLAYBOOK, params: { name: 'Ada' } });

const site = createServer((_, response) => response.setHeader('content-type', 'text/html').end(PAGE));
await once(site.listen(0, '127.0.0.1').unref(), 'listening');
const address = `127.0.0.1:${site.address().port}`;

const computer = await openComputer({ allowPrivate: [address] });
try {
  const driver = await computer.control.takeTurn({ kind: 'agent', id: 'example' });
  await driver.act({ type: 'navigate', url: `http://${address}/` });
  console.log(JSON.stringify(await brain.run({ driver })));
} finally {
  await computer.close();
}
