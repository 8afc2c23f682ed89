import { runMain } from './main';
import { LINT_STEPS, runSteps } from './steps';

runMain(async () => ((await runSteps(LINT_STEPS)).length > 0 ? 1 : 0));
