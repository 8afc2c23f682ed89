import { afterAll } from 'vitest';
import { cleanUp } from './cleanup';
import { scratchDir } from './files';

// Saved results go to the user's data folder, and one test's must not reach another's report.
process.env.XDG_DATA_HOME = scratchDir();

afterAll(cleanUp);
