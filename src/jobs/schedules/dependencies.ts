import type { HireDependencies } from '../../sessions/hire.ts';
import type { JobStore } from './records.ts';

export interface JobDependencies extends HireDependencies, JobStore {}
