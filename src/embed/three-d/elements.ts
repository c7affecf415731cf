// This is the entry of /scene/elements.js, which also gives pages without a bundler the scene's own API.
import { Agent3D } from './agent-3d.ts';
import { AgentStage } from './agent-stage.ts';

export * from '../../scene/index.ts';

if (!customElements.get('agent-3d')) {
  customElements.define('agent-stage', AgentStage);
  customElements.define('agent-3d', Agent3D);
}
