// Alerts: those that are open, and the history of them all.
import {addressOf} from './address.js';
import {get} from './api.js';
import {h} from './dom.js';
import * as format from './format.js';
import {ago, blank, card, command, csvButton, heading, pager, pill, table} from './parts.js';

const WORST_FIRST = [
    'disk_low',
    'upstream_sick',
    'worker_faulty',
    'worker_silent',
    'worker_hot',
    'worker_slow',
];

/**
 * The open alerts, and what stops the whole pool without waiting for its alert.
 * @param {Summary} summary
 */
export function troubles({pool: {disk_trouble, upstream}, alerts}) {
    /** @type {{kind: string, subject: string, message: string}[]} */
    const all = alerts.filter(({kind}) => kind !== 'disk_low' || !disk_trouble);
    if (disk_trouble) {
        all.push({
            kind: 'disk_low',
            subject: 'disk',
            message: `claims are being refused: ${disk_trouble}`,
        });
    }
    if (upstream && !upstream.mined && !all.some(({kind}) => kind === 'upstream_sick')) {
        all.push({
            kind: 'upstream_sick',
            subject: upstream.name,
            message: `nothing is being mined: ${upstream.name}: ${
                upstream.cause ?? upstream.state
            }`,
        });
    }
    return all.sort((a, b) => WORST_FIRST.indexOf(a.kind) - WORST_FIRST.indexOf(b.kind));
}

/**
 * To where it can be looked into.
 * @param {{kind: string, subject: string, message: string}} alert
 */
export function alertLink({kind, subject, message}) {
    const href = kind.startsWith('worker')
        ? addressOf('worker', {name: subject})
        : kind.startsWith('block') && addressOf('blocks');
    return h(href ? 'a.prose' : 'span.prose', {href}, message);
}

/**
 * @param {Alert} alert
 * @returns {Tone}
 */
const tone = ({kind, state}) =>
    state === 'open' || kind === 'block_orphaned'
        ? 'bad'
        : kind === 'block_found'
        ? 'good'
        : 'quiet';

/** @param {Alert} alert */
const lasted = ({began, ended}) =>
    !ended
        ? 'Open'
        : ended === began
        ? format.UNKNOWN
        : format.duration((Date.parse(ended) - Date.parse(began)) / 1000);

/** @type {Column<Alert>[]} */
const COLUMNS = [
    {
        title: 'Kind',
        cell: (alert) => pill(tone(alert), format.words(alert.kind)),
        minor: true,
    },
    {title: 'What', cell: alertLink},
    {title: 'Began', cell: (alert) => ago(alert.began), numeric: true},
    {title: 'Lasted', cell: lasted, numeric: true, minor: true},
];

/** @param {Alert[]} alerts */
export const alertTable = (alerts) => table(COLUMNS, alerts);

/** @type {Page<{alerts: Alert[], next: string|null}>} */
export const alertsPage = {
    title: 'Alerts',
    load: ({cursor}) => get('alerts', {state: 'ended', cursor, limit: 50}),
    render: (
        {alerts, next},
        _,
        summary,
    ) => [
        heading('Alerts', csvButton('alerts')),
        card(
            'Open',
            null,
            summary.alerts.length ? alertTable(summary.alerts) : blank(
                'None is open',
                'To be told when one begins, give the server a --webhook, and try it:',
                command('adit --data DIR alerts test'),
            ),
        ),
        alerts.length > 0 && card('Earlier', null, alertTable(alerts), pager(next)),
    ],
};
