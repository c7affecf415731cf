// npm runs this at every install and pack, and twice for an install from git.
import { buildIfStale } from './set-up.js';

buildIfStale();
