export { AgentBus, type BusMessage, type BusPayloads, type BusType, type Emotion, type GazeTarget } from './bus.ts';
export type { Member } from './stage/member.ts';
export type { CameraPreset } from './stage/shots.ts';
export { Stage } from './stage/stage.ts';
export type { Station, StationKind } from './stage/station.ts';
export type { Model, ModelSource } from './viewer/model-loader.ts';
export { Viewer, type ViewerOptions } from './viewer/viewer.ts';
export type { ScreenSource } from './workstation/monitor.ts';
