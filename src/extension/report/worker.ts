/** The entry of dist/report-worker.js. It writes nothing, so it can be ended at any moment. */
import { deserialize, serialize } from 'node:v8';
import { parentPort, workerData } from 'node:worker_threads';
import { TurnAnalysis } from '../../analysis/analyse';
import { buildReport, zipReport } from '../../report/report';
import type { TraceRecord } from '../../trace/records';
import { surroundings } from '../../app/report-file';
import { readTurn } from '../tasks/writable-trace';
import type { BuiltReport, ReportJob } from './protocol';

async function build({ target, options, ...job }: ReportJob): Promise<BuiltReport> {
  const frozenTurn = job.frozenTurn ?? serialize(readTurn(target).records);
  const analysis = new TurnAnalysis(target.analysis);
  for (const record of deserialize(frozenTurn) as TraceRecord[]) analysis.push(record);
  const report = await buildReport(analysis, analysis.result(), options, surroundings(__dirname));
  return { report, zip: zipReport(report), frozenTurn };
}

void build(workerData as ReportJob).then((built) => parentPort?.postMessage(built));
