export type { Result } from '../protocol/result.ts';
export type { Brain, Run } from './brain.ts';
export { type BrainOptions, createBrain } from './create-brain.ts';
export { type Extension, type ExtraTool, extraTool } from './extension.ts';
export { type Model, modelFrom } from './model/model.ts';
export { type ModelSettings, type Models, openModels } from './model/models.ts';
export { exportPlaybook, formatPlaybook } from './playbook/export/export.ts';
export type { Playbook } from './playbook/playbook.ts';
export { type Engine, type EngineSettings, type Engines, openEngines } from './strategies/engine/installed.ts';
