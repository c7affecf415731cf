import { idOf, RARE, SMALL_EVERY } from './seed.js';

const PAGE = 50;

/** Each case is a name, who asks, the path, and how many rows its list must hold. */
export function casesFor(count) {
  const list = (query = '') => `/api/sessions?${query}`;
  const deep = `cursor=${idOf(Math.floor(count / 5))}`;
  const few = Math.floor((count - 3) / SMALL_EVERY) + 1;
  const one = `/api/sessions/${idOf(2)}`;
  return [
    ['Sessions of an account with half of them', 'owner', list(), PAGE],
    ['A page of 200', 'owner', list('limit=200'), 200],
    ['A deep page', 'owner', list(deep), PAGE],
    ['With the public ones', 'owner', list('include=public'), PAGE],
    ['With the public ones, a deep page', 'owner', list(`include=public&${deep}`), PAGE],
    ['Live', 'owner', list('status=live'), 0],
    ['Ended', 'owner', list('status=ended'), PAGE],
    ['A rare status', 'owner', list('status=killed'), RARE],
    ['An agent that it always hires', 'owner', list('agentId=default'), PAGE],
    ['A busy agent that it never hires', 'owner', list('agentId=agt_0'), 0],
    ["A room's", 'owner', list('roomId=room_100&limit=2'), 2],
    ['Search: a common word', 'owner', list('search=invoice'), PAGE],
    ['Search: a word in the oldest only', 'owner', list('search=zeppelin'), RARE],
    ['Search: no match', 'owner', list('search=quokka'), 0],
    ['Search, with the public ones', 'owner', list('search=quokka&include=public'), 0],
    ['Sessions of a small account', 'small', list(), Math.min(PAGE, few)],
    ['A small account, with the public ones', 'small', list('include=public'), PAGE],
    ['A small account, search', 'small', list('search=customer'), Math.min(PAGE, few)],
    ['Sessions that a wallet paid for', 'payer', list(), PAGE],
    ["A wallet's deep page", 'payer', list(deep), PAGE],
    ['Sessions that an agent hired', 'agent', list(), RARE],
    ['Public sessions', 'stranger', list(), PAGE],
    ['Public sessions of one agent', 'stranger', list('agentId=default'), PAGE],
    ['Public sessions, search', 'stranger', list('search=quokka'), 0],
    ['One session', 'owner', one],
    ['Its events', 'owner', `${one}/events`],
    ['Its receipt', 'owner', `${one}/receipt`],
    ['Its webhooks', 'owner', `${one}/webhooks`, 0],
    ['Agents', 'stranger', '/api/agents', PAGE],
    ["An agent's page", 'stranger', '/api/agents/default'],
    ['Its diary', 'stranger', '/api/agents/default/diary', PAGE],
    ['Its diary, a deep page', 'stranger', '/api/agents/default/diary?cursor=500', PAGE],
    ["A quiet agent's diary", 'stranger', '/api/agents/agt_hirer/diary', 0],
    ['Its feedback', 'stranger', '/api/agents/default/feedback', PAGE],
    ['Usage for 30 days', 'owner', '/api/usage'],
    ['Usage for a year', 'owner', '/api/usage?days=366'],
    ['Wallet', 'owner', '/api/wallet'],
    ["Caps, with the day's spending", 'owner', '/api/wallet/caps'],
    ['Withdrawals', 'owner', '/api/wallet/withdrawals', 0],
    ['Accounts', 'owner', '/api/accounts', PAGE],
    ['Keys', 'owner', '/api/keys', 2],
    ['Who am I', 'owner', '/api/me'],
    ['Rooms', 'owner', '/api/rooms', 0],
    ['Profiles', 'owner', '/api/profiles', 0],
    ['Playbooks', 'owner', '/api/playbooks', 0],
  ];
}
