export { type AddressPolicy, parseEndpoint } from '../guard/address-policy.ts';
export { SecretVault } from '../guard/secret-vault.ts';
export type { Action } from '../protocol/action.ts';
export type {
  CdpEndpoint,
  Computer,
  ComputerEnd,
  ComputerEvent,
  Control,
  Driver,
  Frame,
  Picture,
  Screen,
  Turn,
} from '../protocol/computer.ts';
export type { ComputerSettings, Secrets, Tier } from '../protocol/computer-settings.ts';
export type { Actor } from '../protocol/control.ts';
export { AgentComputerError, type ErrorCode } from '../protocol/errors.ts';
export type { FileEntry, Files } from '../protocol/file.ts';
export type { ActionOutcome, Observation, ObservationQuery } from '../protocol/observation.ts';
export type { StorageState } from '../protocol/storage-state.ts';
export type { DesktopOptions } from './desktop/desktop-sources.ts';
export type { Remote } from './remote/remote-source.ts';
export { type ClaimOptions, openRuntime, type Runtime, type RuntimeOptions, type Slot } from './runtime.ts';
export { openFolderFiles } from './shelf-files.ts';
export { type ComputerOptions, openComputer, type StandaloneComputer } from './standalone.ts';
