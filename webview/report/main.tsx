/** The entry of dist/report-preview.js. */
import { render } from 'preact';
import type { FromPreview, PreviewState } from '../../src/view/report-preview';
import { Preview } from './preview';
import './preview.css';

const api = acquireVsCodeApi();
const root = document.getElementById('root') ?? document.body;
const post = (message: FromPreview): void => api.postMessage(message);

addEventListener('message', ({ data }: MessageEvent<PreviewState>) => {
  api.setState({ id: data.id });
  render(<Preview state={data} post={post} />, root);
});
post({ type: 'ready' });
