// For the command line, which reaches the chains only through this folder.
export { solanaSigner } from '../commerce/chains/solana-operator.ts';
