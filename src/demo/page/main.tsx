import { createRoot } from 'react-dom/client';
import 'slack-blocks-to-jsx/dist/style.css';
import { App } from './app.tsx';
import './page.css';

createRoot(document.getElementById('root') ?? document.body).render(<App />);
