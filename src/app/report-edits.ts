/** What a word or a pattern that the user added has done to a report. Apart from `report.ts`, which the editor's thread must not load. */
export { outcomeOfAddition } from '../report/redaction/additions';
