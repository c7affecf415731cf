// For a page with a <main>: an avatar at a desk, whose monitor shows a canvas of your own.
import { AgentBus, Stage } from 'agent-computer/scene';

const canvas = Object.assign(document.createElement('canvas'), { width: 1280, height: 720 });
const context = canvas.getContext('2d');
context.fillStyle = 'teal';
context.fillRect(0, 0, 1280, 720);

/** Calls the listener after each new picture, and returns the way to stop. This one never changes. */
function onFrame(listener) {
  listener();
  return () => {};
}

const stage = new Stage(document.querySelector('main'));
const desk = stage.addStation('desk');
const bus = new AgentBus('ada');
desk.join(bus);
desk.showScreen({ drawable: canvas, width: 1280, height: 720, onFrame });
bus.emit('perform-skill', { skill: 'write', animationHint: 'type' });

export { stage };
