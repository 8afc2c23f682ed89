import { render } from 'preact';
import { SNAPSHOT_ELEMENT } from '../src/view/snapshot';
import { App } from './app';
import { editorHost, pageHost } from './host';
import { listenForShortcuts } from './shortcuts';
import { Store } from './store';
import './styles/index.css';

const root = document.getElementById('root') ?? document.body;
const snapshot = document.getElementById(SNAPSHOT_ELEMENT)?.textContent;
const host = snapshot ? pageHost(snapshot) : editorHost(root.dataset.path);

const store = new Store(host);
listenForShortcuts(store);
render(<App store={store} />, root);
