// Has Stagehand or browser-use do a task. The server needs a model and that engine, and says so if it lacks one.
//   AGENT_COMPUTER_API_KEY=$(npm start --silent -- keys show) node examples/engines.js browser-use
import { AgentComputer } from 'agent-computer/sdk';

const { AGENT_COMPUTER_SERVER: url, AGENT_COMPUTER_API_KEY: apiKey } = process.env;
const brain = process.argv[2] ?? 'stagehand';

const computer = new AgentComputer({ url, apiKey });
const { startUrl } = (await computer.serverInfo()).demo;
try {
  const session = await computer.startSession({ brain, startUrl, task: 'Find the cheapest thing in this shop' });
  console.log(`Watch at ${session.watchUrl}`);
  const { status, summary } = await session.result();
  console.log(`${status}: ${summary}`);
} catch (error) {
  if (!['no_model', 'program_missing'].includes(error.code)) throw error;
  console.log(`Nothing was paid. ${error.message}`);
}
