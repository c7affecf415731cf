// Hires the default agent for the demo shop's job, from the account's wallet. Start a server first, then:
//   AGENT_COMPUTER_API_KEY=$(npm start --silent -- keys show) node examples/sdk.js
import { AgentComputer, describeEvent, verifyReceipt } from 'agent-computer/sdk';

const { AGENT_COMPUTER_SERVER: url, AGENT_COMPUTER_API_KEY: apiKey } = process.env;

const computer = new AgentComputer({ url, apiKey });
const session = await computer.startSession((await computer.serverInfo()).demo);
console.log(`Watch at ${session.watchUrl}`);
for await (const event of session.events()) console.log(describeEvent(event));
const receipt = await verifyReceipt(await session.stop(), await computer.jwks());

console.log(`Total: ${receipt.result.output.total}`);
