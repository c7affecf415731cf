// Drives a room's computer as an outside agent, then asks its member. Start a server first, then:
//   AGENT_COMPUTER_API_KEY=$(npm start --silent -- keys show) node examples/room.js
import { AgentComputer } from 'agent-computer/sdk';

const { AGENT_COMPUTER_SERVER: url, AGENT_COMPUTER_API_KEY: apiKey } = process.env;

const computer = new AgentComputer({ url, apiKey });
const { startUrl } = (await computer.serverInfo()).demo;
const room = await computer.createRoom({ name: 'Shopping', members: ['default'] });

try {
  const lease = await room.lease({ onPosition: (position) => console.log(`Number ${position} in the queue`) });
  const { observation } = await lease.do({ type: 'navigate', url: startUrl });
  await lease.writeFile('page.txt', observation.text);
  await lease.release();
  console.log(`In the folder: ${(await room.files()).map(({ name }) => name)}`);

  for (const { from, text } of await room.ask('What is the cheapest thing on this page?')) {
    console.log(`${from?.name ?? 'Notice'}: ${text}`);
  }
} catch (error) {
  if (error.code !== 'no_model') throw error;
  console.log(error.message);
} finally {
  await room.delete();
}
