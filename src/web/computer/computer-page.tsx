import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AgentListing, Session } from '../../sdk/index.ts';
import { call } from '../api.ts';
import { TIERS } from '../format.ts';
import { useLoaded } from '../loading.ts';
import { Link, useTitle } from '../navigation.tsx';
import { Button } from '../ui/buttons.tsx';
import { Copyable } from '../ui/copying.tsx';
import { Card } from '../ui/layout.tsx';
import { describePrice } from '../ui/marks.tsx';
import { Await, Notice } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';
import { EmbedCode } from './embed-code.tsx';
import { mcpSnippet, sdkSnippet } from './snippets.ts';

const PROMISES = {
  Isolated:
    'Each session gets a computer of its own, used once. Its only way out is a proxy that you set the rules for.',
  Watched: 'Video and steps as they happen, on a page or in your own site. Take over at once, and hand back.',
  Capped: 'Paid by the minute over x402. No payment can pass the caps that you set.',
  Provable: 'Every session ends with a signed receipt of its steps, files, recording and payments.',
};

const TIER_NOTES: Record<Session['tier'], string> = {
  browser: 'Chromium with tabs, downloads, uploads, saved logins and secrets. Playwright can drive it too.',
  desktop: 'A Linux desktop with a terminal, an editor, a file manager and a browser.',
};

function Tiers({ agent }: { agent: AgentListing }): VNode {
  const { testMoney } = useVisitor().server;
  return (
    <div class="halves">
      {(Object.keys(TIERS) as Session['tier'][]).map((tier) => (
        <Card key={tier} title={TIERS[tier]} hint={TIER_NOTES[tier]}>
          <p class={agent.prices[tier] ? 'figure push-down' : 'muted push-down'}>
            {agent.prices[tier] ? describePrice(agent, tier, testMoney) : 'Not offered by this server.'}
          </p>
        </Card>
      ))}
    </div>
  );
}

const docsOf = (name: string): VNode => (
  <Link href={`/docs/${name.toLowerCase()}`} class="nowrap">
    {name} docs
  </Link>
);

function Snippets({ agent }: { agent: AgentListing }): VNode {
  const { account, server } = useVisitor();
  const [key, setKey] = useState<string>();
  const makeKey = async (): Promise<void> =>
    setKey((await call('POST /api/keys', { json: { name: 'For the snippets' } })).key);
  const apiKey = key ?? 'YOUR_API_KEY';
  return (
    <>
      <Notice tone={key ? 'good' : 'plain'}>
        <span>
          {key
            ? 'A new key is filled in below. It spends from your wallet, so keep it to yourself. '
            : 'These are filled in for this server, but for an API key. '}
          {key && <Link href="/dashboard/keys">Revoke it here.</Link>}
          {!account && <Link href="/dashboard/keys">Sign in to make one.</Link>}
        </span>
        {account && !key && <Button label="Fill in a new key" onPress={makeKey} />}
      </Notice>
      <Card
        title="SDK"
        hint="One file with no dependencies. Save the program as hire.mjs, and run it with Node."
        aside={docsOf('SDK')}
      >
        <Copyable label="Command that fetches the SDK" text={`curl -o agent-computer.mjs ${location.origin}/sdk.js`} />
        <Copyable
          label="SDK program"
          text={sdkSnippet(apiKey, server.demo ? 'demo' : agent.hasModel ? 'task' : 'none')}
          isBlock
        />
      </Card>
      <Card
        title="MCP"
        hint="Gives an MCP host's own model a computer, and gives you a link to watch it."
        aside={docsOf('MCP')}
      >
        <Copyable label="MCP configuration" text={mcpSnippet(apiKey)} isBlock />
      </Card>
      <Card title="Embed" hint="One script tag, on any site." aside={docsOf('Embed')}>
        <EmbedCode />
      </Card>
    </>
  );
}

export function ComputerPage(): VNode {
  useTitle('For developers');
  const agent = useLoaded(() => call('GET /api/agents/:id', { id: 'default' }));
  return (
    <div class="medium stack spacious">
      <div class="hero">
        <h1>A computer for your agent, by the minute</h1>
        <p class="muted">
          Hire an agent or bring your own. Watch it work in an isolated computer, step in when it needs you, and keep a
          receipt that anyone can verify.
        </p>
        <div class="row wrap">
          <Link href="/hire" class="button primary large">
            Hire an agent
          </Link>
          <Link href="/docs" class="button large">
            Read the docs
          </Link>
          <a href="/reference" class="button large">
            API reference
          </a>
        </div>
      </div>
      <dl class="promises">
        {Object.entries(PROMISES).map(([name, meaning]) => (
          <div key={name}>
            <dt class="strong">{name}</dt>
            <dd class="muted">{meaning}</dd>
          </div>
        ))}
      </dl>
      <Await loaded={agent}>
        {(value) => (
          <>
            <div class="row spread wrap section-head">
              <h2>Tiers and prices</h2>
              <Link href="/agents">Other agents set their own</Link>
            </div>
            <Tiers agent={value} />
            <h2 class="section-head">Build on it</h2>
            <Snippets agent={value} />
          </>
        )}
      </Await>
    </div>
  );
}
