// What surrounds the pages, and what stands in for one that cannot be shown.
import {addressOf} from './address.js';
import {signIn, signOut, token} from './api.js';
import {h} from './dom.js';
import {troubles} from './verdict.js';
import {moment} from './format.js';
import {blank, command} from './parts.js';

/** @typedef {import('./api.js').Refusal} Refusal */

const TABS = {
    '': 'Overview',
    workers: 'Workers',
    blocks: 'Blocks',
    jobs: 'Jobs',
    statements: 'Statements',
    alerts: 'Alerts',
};
const THEME_KEY = 'adit.theme';

export const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

const systemTheme = () => systemIsDark.matches ? 'dark' : 'light';

export const theme = () => localStorage.getItem(THEME_KEY) ?? systemTheme();

/**
 * @param {string} page
 * @param {Summary|undefined} summary
 * @param {() => void} restart
 * @param {() => void} redraw
 */
export function header(page, summary, restart, redraw) {
    const open = summary ? troubles(summary).length : 0,
        other = theme() === 'dark' ? 'light' : 'dark';
    function switchTheme() {
        if (other === systemTheme())
            localStorage.removeItem(THEME_KEY);
        else
            localStorage.setItem(THEME_KEY, other);
        redraw();
    }
    const tabs = Object.entries(TABS).map(([tab, title]) =>
        h(
            'a',
            {
                href: addressOf(tab),
                'aria-current': tab === (page === 'worker' ? 'workers' : page) && 'page',
            },
            title,
            tab === 'alerts' && open > 0 &&
                h('span.badge', {'aria-label': `, ${open} open`}, String(open)),
        )
    );
    return [
        h('a.brand', {href: addressOf('')}, h('img', {src: 'dashboard/icon.svg', alt: ''}), 'Adit'),
        h('nav', tabs),
        h('button.button', {onclick: switchTheme}, other === 'dark' ? 'Dark' : 'Light'),
        token() && summary &&
        h('button.button', {onclick: () => (signOut(), restart())}, 'Sign out'),
    ];
}

export const loading = () =>
    h(
        'div',
        {role: 'status'},
        blank(
            'Loading',
            'The figures are on their way. If the server is busy or far, give it a few seconds.',
        ),
    );

/**
 * @param {Refusal} refusal
 * @param {() => void} restart
 */
export function signInForm(refusal, restart) {
    /** @param {SubmitEvent} event */
    function onsubmit(event) {
        event.preventDefault();
        const fields = new FormData(/** @type {HTMLFormElement} */ (event.target));
        signIn(String(fields.get('token')), fields.has('remember'));
        restart();
    }
    return h(
        'form.card.sign-in',
        {onsubmit},
        h('h1', 'Sign in'),
        h('p', 'Paste a read token. This makes one, on the server’s host:'),
        command('adit --data DIR token create --role read'),
        h(
            'label',
            'Token',
            h('input', {
                name: 'token',
                type: 'password',
                required: true,
                autofocus: true,
                autocomplete: 'current-password',
            }),
        ),
        h(
            'label.check',
            h('input', {name: 'remember', type: 'checkbox'}),
            'Remember it on this device',
        ),
        h(
            'p.refused',
            {role: 'alert', hidden: !token()},
            `That token was refused: ${refusal.message}.`,
        ),
        h('button.button.primary', 'Sign in'),
        h('p.quiet', 'DIR/admin.token works too. A server with --public-stats asks for none.'),
    );
}

/**
 * @param {Refusal} refusal
 * @param {number} [lastHeard]
 */
export function away(refusal, lastHeard) {
    return h(
        'section.verdict.bad.away',
        {role: 'alert'},
        h('h1', 'The server is away'),
        h(
            'p',
            `From ${location.host} ${
                refusal.status ? 'comes: ' : ''
            }${refusal.message}. See that adit-server is running and can be reached; this page keeps trying.`,
            lastHeard ? ` The figures below are from ${moment(lastHeard)}.` : '',
        ),
    );
}

/** @param {string} cause */
export const wrongAddress = (cause) =>
    blank('There is no such page', cause, h('a', {href: addressOf('')}, 'Go to the overview'));
