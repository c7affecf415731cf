import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Account } from '../protocol/account.ts';
import type { OwnWallet, ServerInfo } from '../sdk/index.ts';
import type { Loaded } from './loading.ts';

export interface Visitor {
  server: ServerInfo;
  account: Account | null;
  wallet: Loaded<OwnWallet | null>;
  /** Call this after signing in or out. */
  reload(): void;
}

export const VisitorContext = createContext<Visitor | undefined>(undefined);

export function useVisitor(): Visitor {
  return useContext(VisitorContext) as Visitor;
}

export function describeAccount({ role, wallets, id }: Account): string {
  return role === 'owner' ? "this server's owner" : (wallets[0] ?? id);
}
