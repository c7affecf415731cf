// Receives a session's webhook on port 4021, or PORT. Start the server with --allow-private 127.0.0.1:4021.
import { randomBytes } from 'node:crypto';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { AgentComputer } from 'agent-computer/sdk';
import { Webhook } from 'standardwebhooks';

const { AGENT_COMPUTER_SERVER: url, AGENT_COMPUTER_API_KEY: apiKey, PORT = '4021' } = process.env;

const webhook = { url: `http://127.0.0.1:${PORT}/`, secret: `whsec_${randomBytes(32).toString('base64')}` };
const receiver = createServer(async (request, response) => {
  const { type, data } = new Webhook(webhook.secret).verify(await text(request), request.headers);
  console.log(type, data.sessionId, data.controlUrl ?? data.endReason);
  response.setHeader('connection', 'close').end();
  if (type === 'session.ended') receiver.close();
}).listen(PORT, '127.0.0.1');

await new AgentComputer({ url, apiKey }).startSession({ webhook, playbook: [{ type: 'wait', ms: 100 }] });
