import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { AgentComputerError } from '../base/errors.ts';
import { Name, parseInput, WebUrl } from '../protocol/fields.ts';
import type { ProfileListing } from '../protocol/profile.ts';
import { callRoute } from '../sdk/call-route.ts';
import { describeCost, describeEnd } from '../sdk/index.ts';
import { connect, withServer } from './connect.ts';
import { EXIT } from './exit-codes.ts';
import { readHireRequest } from './hire-request.ts';
import type { Invocation } from './invocation.ts';
import { createStopSignal, formatTable, print, say } from './terminal.ts';

const PAGE_MS = 2000;

function describeProfiles(profiles: ProfileListing[]): string {
  const rows = profiles.flatMap(({ name, sites }) =>
    sites.length > 0 ? sites.map(({ site, since }) => [name, site, since]) : [[name, '(none)', '']],
  );
  return rows.length > 0 ? formatTable([['PROFILE', 'SITE', 'SINCE'], ...rows]) : '';
}

/** Ctrl+C cancels, as does the button beside the one that saves. */
export async function login(invocation: Invocation): Promise<number> {
  const given = await readHireRequest({ ...invocation, args: [] });
  if (!given.startUrl) throw new AgentComputerError('invalid_request', 'Add --url URL, to say where to sign in.');
  const { name } = parseInput(z.object({ name: Name, '--url': WebUrl }), {
    name: invocation.args[0],
    '--url': given.startUrl,
  });
  const stop = createStopSignal();
  const { computer, close } = await connect(invocation, stop);
  try {
    if (stop.aborted) return EXIT.interrupted;
    const { windowed } = await computer.serverInfo();
    if (!windowed.available) say(`The browser is headless, which some sites refuse: ${windowed.missing}.`);
    const session = await computer.startSession({
      ...given,
      profile: name,
      guidedLogin: true,
      windowed: windowed.available,
    });
    say(`Sign in here, then press "Save login": ${session.controlUrl}\nCtrl+C cancels.`);
    try {
      for await (const message of session.stream({ frames: false, signal: stop, tether: true })) {
        if (message.event === 'event' && message.data.kind === 'error') say(`  ${message.data.message}`);
      }
    } catch (error) {
      if (!stop.aborted) throw error;
    } finally {
      await session.stop();
    }
    const receipt = await session.receipt();
    say(`Cost: ${describeCost(receipt)}`);
    // The person's page still has its receipt to fetch, from a server that may stop with this command.
    if (!stop.aborted) await sleep(PAGE_MS);
    const isSaved = receipt.result?.status === 'succeeded';
    const profile = isSaved ? (await computer.listProfiles()).find((each) => each.name === name) : undefined;
    if (profile) {
      invocation.answer({ profile }, `Saved. Use it with --profile ${name}\n${describeProfiles([profile])}`);
      return EXIT.ok;
    }
    invocation.answer(
      { profile: null },
      receipt.result?.summary ?? `${describeEnd(receipt.endReason, receipt.reachedCap)}. Nothing was saved.`,
    );
    return stop.aborted ? EXIT.interrupted : EXIT.failed;
  } finally {
    await close();
  }
}

export async function list(invocation: Invocation): Promise<void> {
  const profiles = await withServer(invocation, (computer) => computer.listProfiles());
  if (profiles.length === 0) say('There are no profiles. Make one with "agent-computer login NAME --url URL".');
  invocation.answer({ profiles }, describeProfiles(profiles));
}

export async function remove(invocation: Invocation): Promise<void> {
  const [name = ''] = invocation.args;
  await withServer(invocation, (computer) => callRoute(computer, 'DELETE /api/profiles/:name', { name }));
  print(`Deleted ${name}.`);
}
