// The runtime by itself: an isolated browser that your own code drives, with no server, model or payment.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { openComputer } from 'agent-computer/runtime';

const site = createServer((_request, response) => {
  response.setHeader('content-type', 'text/html');
  response.end(`<label>Member number <input id="member"></label>
    <button onclick="document.body.textContent = 'Welcome, ' + member.value">Sign in</button>`);
});
await once(site.listen(0, '127.0.0.1'), 'listening');
const address = `127.0.0.1:${site.address().port}`;

const computer = await openComputer({
  allowPrivate: [address],
  secrets: { MEMBER: { value: 'M-4471-0923', domains: ['127.0.0.1'] } },
});
try {
  const { driver } = computer;
  await driver.act({ type: 'navigate', url: `http://${address}` });
  await driver.act({ type: 'type', target: { role: 'textbox', name: 'Member number' }, text: '{{MEMBER}}' });
  const { observation } = await driver.act({ type: 'click', target: { role: 'button', name: 'Sign in' } });
  console.log(`Isolation: ${computer.isolation}\n${observation.text}`);
} finally {
  await computer.close();
  site.close();
}
