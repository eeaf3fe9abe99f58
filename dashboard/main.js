// Shows the page that the address names, and keeps it up to date.
import {current} from './address.js';
import {alertsPage} from './alerts.js';
import {borrowToken, get, getAll, Refusal} from './api.js';
import {blocksPage} from './blocks.js';
import {h, update} from './dom.js';
import {troubles} from './verdict.js';
import * as frame from './frame.js';
import {jobsPage} from './jobs.js';
import {overviewPage} from './overview.js';
import {statementsPage} from './statements.js';
import {workerPage} from './worker.js';
import {workersPage} from './workers.js';

const REFRESH_MS = 5000;

/** @type {Map<string, Page<any>>} */
const PAGES = new Map(Object.entries({
    '': overviewPage,
    workers: workersPage,
    worker: workerPage,
    blocks: blocksPage,
    jobs: jobsPage,
    statements: statementsPage,
    alerts: alertsPage,
}));

const [top, main] = /** @type {HTMLElement[]} */ ([...document.body.children]);

/** @type {{place: string, data: unknown, summary: Summary, time: number}|undefined} */
let loaded;
/** @type {Refusal|undefined} */
let refusal;
let timer = 0, attempt = 0, request = '', arriving = true;

const isSignedOut = () => refusal?.status === 401 || refusal?.status === 403;

// A `place` is the part of the address that decides what is loaded. Data of another place is not
// shown, and sorting or filtering loads nothing.
function locate() {
    const {page, view} = current();
    const place = JSON.stringify([page, view.name, view.account, view.block, view.cursor]);
    return {page, view, place, request: place + view.range};
}

function content() {
    const {page, view, place} = locate(), shown = PAGES.get(page);
    if (!shown)
        return frame.wrongAddress('Check the address.');
    if (refusal && isSignedOut())
        return frame.signInForm(refusal, restart);
    if (refusal?.status === 400)
        return frame.wrongAddress(`In the address, ${refusal.message}.`);
    const figures = loaded?.place === place ? loaded : undefined;
    if (!figures)
        return refusal ? frame.away(refusal) : frame.loading();
    return [
        h('div', {hidden: !refusal}, refusal && frame.away(refusal, figures.time)),
        h(
            refusal ? 'div.page.stale' : 'div.page',
            shown.render(figures.data, view, figures.summary),
        ),
    ];
}

function draw() {
    const {page, view} = locate(), open = loaded ? troubles(loaded.summary).length : 0;
    document.documentElement.dataset.theme = frame.theme();
    document.title = `${refusal ? '(?) ' : open ? `(${open}) ` : ''}${
        view.name ?? PAGES.get(page)?.title ?? 'Not found'
    } · Adit`;
    update(top, frame.header(page, loaded?.summary, restart, draw));
    update(main, content());
}

async function refresh() {
    const {page, view, place} = locate(), own = ++attempt;
    clearTimeout(timer);
    try {
        const [pool, alerts, data] = await Promise.all([
            get('pool'),
            getAll('alerts', {state: 'open', limit: 10000}),
            PAGES.get(page)?.load(view),
        ]);
        if (own !== attempt)
            return;
        loaded = {place, data, summary: {pool, alerts}, time: Date.now()};
        refusal = undefined;
    } catch (failure) {
        if (own !== attempt)
            return;
        refusal = failure instanceof Refusal
            ? failure
            : new Refusal(502, 'an answer that is not Adit’s');
    }
    if (isSignedOut())
        loaded = undefined;
    // A tab that nobody sees asks for less, and its title still shows the alerts.
    timer = setTimeout(refresh, REFRESH_MS * (document.hidden ? 12 : 1));
    draw();
    if (arriving)
        arrive();
}

// Restores the scrolling, so that Back returns to where the page was left.
function arrive() {
    arriving = false;
    scrollTo(0, history.state?.scrolled ?? 0);
    main.querySelector('form')?.querySelector('input')?.focus();
}

function restart() {
    loaded = refusal = undefined;
    arriving = true;
    draw();
    refresh();
}

function navigate() {
    const wanted = locate();
    if (loaded && loaded.place !== wanted.place) {
        main.focus({preventScroll: true});
        arriving = true;
    }
    if (refusal?.status === 400)
        refusal = undefined;
    draw();
    if (wanted.request !== request)
        refresh();
    request = wanted.request;
}

// The address changes a moment before `hashchange` says so.
function noteScrolling() {
    if (!arriving && locate().request === request)
        history.replaceState({scrolled: scrollY}, '');
}

history.scrollRestoration = 'manual';
addEventListener('scrollend', noteScrolling);
addEventListener('hashchange', navigate);
borrowToken(restart);
document.addEventListener('visibilitychange', () => document.hidden || refresh());
frame.systemIsDark.addEventListener('change', draw);
navigate();
