// What the figures say of a worker: how it is, how much time it loses, and why.
import {celsius, percent, since} from './format.js';

/** @type {Record<string, {label: string, advice: string}>} */
export const CAUSES = {
    waiting: {
        label: 'Waiting for work',
        advice:
            'The server had no job for it, or was slow to reach. Look at the upstreams, and at its network.',
    },
    server_away: {
        label: 'Server away',
        advice: 'It could not reach the server, or its token was refused. Its log says which.',
    },
    stale: {
        label: 'Stale work',
        advice: 'It went on with jobs that had been replaced. A shorter --launch-ms loses less.',
    },
    paused: {label: 'Paused', advice: 'An operator paused it, or it runs with --pause-ms.'},
    too_hot: {label: 'Too hot', advice: 'It rested to cool down. Look at its fans and its air.'},
    restarting: {
        label: 'Restarting',
        advice: 'Its process crashed or hung. Look at its log, and for Xid errors in dmesg.',
    },
    other: {
        label: 'Between launches',
        advice: 'Its host was late with the next launch. Look at the load on its CPU.',
    },
};

export const BY_NAME = new Intl.Collator('en', {numeric: true}).compare;

/**
 * A Stratum miner reports no time, and so has no duty cycle.
 * @param {Rates} rates
 */
export const hasDuty = (rates) => rates.duty_cycle > 0 || Object.values(rates.idle).some(Boolean);

/**
 * @param {Rates} rates
 * @returns {Record<string, number>}
 */
export function lostByCause({duty_cycle, idle}) {
    return {...idle, other: Math.max(1 - duty_cycle - sum(Object.values(idle)), 0)};
}

/**
 * The causes that cost any time, the worst first.
 * @param {Rates} rates
 */
export const losses = (rates) =>
    Object.entries(hasDuty(rates) ? lostByCause(rates) : {})
        .filter(([cause, part]) => part >= 0.00005 && cause in CAUSES)
        .sort((a, b) => b[1] - a[1]);

/**
 * It was paused and then switched off, so nobody expects it.
 * @param {Device} worker
 */
export const isRetired = (worker) => worker.control === 'paused' && !worker.online;

/** @param {Device} worker */
export const isOut = (worker) => !worker.online || !!worker.fault || worker.control === 'stopped';

/** @param {Device} worker */
export const lostTime = (worker) =>
    isOut(worker) ? 1 : hasDuty(worker) ? 1 - worker.duty_cycle : null;

/** @param {number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 */
export function groupBy(items, keyOf) {
    /** @type {Map<string, T[]>} */
    const groups = new Map();
    for (const item of items)
        groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
    return groups;
}

/** @typedef {{tone: Tone, label: string, why: string, advice?: string}} Health */

/**
 * @param {Device} worker
 * @returns {Health|undefined}
 */
function whyOut(worker) {
    const resume = `adit workers resume ${worker.name}`;
    if (isRetired(worker)) {
        return {
            tone: 'quiet',
            label: 'Retired',
            why: 'Paused and switched off',
            advice: `To use it again: ${resume}`,
        };
    }
    if (worker.control === 'stopped') {
        return {
            tone: 'bad',
            label: 'Stopped',
            why: 'Too many invalid claims',
            advice: `Once it is mended: ${resume}`,
        };
    }
    if (worker.fault) {
        return {
            tone: 'bad',
            label: 'Faulty',
            why: `Set aside: ${worker.fault}`,
            advice: 'Undo any overclock, and start adit-worker again on its host.',
        };
    }
    if (!worker.online) {
        return {
            tone: 'bad',
            label: 'Silent',
            why: `Silent for ${since(worker.last_seen)}`,
            advice: `Look at its host. If it is gone for good: adit workers pause ${worker.name}`,
        };
    }
    if (worker.control !== 'running') {
        return {
            tone: 'quiet',
            label: worker.control === 'paused' ? 'Paused' : 'Draining',
            why: 'Paused by an operator',
            advice: `To use it again: ${resume}`,
        };
    }
}

/**
 * @param {Device} worker
 * @param {Alert[]} alerts Its own, that are open.
 * @returns {Health}
 */
export function healthOf(worker, alerts = []) {
    const [cause, part] = losses(worker)[0] ?? [];
    const slow = alerts.find((alert) => alert.kind === 'worker_slow');
    const out = whyOut(worker);
    if (out)
        return out;
    if (alerts.some((alert) => alert.kind === 'worker_hot')) {
        return {
            tone: 'warn',
            label: 'Hot',
            why: cause === 'too_hot'
                ? `Too hot for ${percent(part)} of the time`
                : `At ${celsius(worker.celsius)}`,
            advice: 'Look at its fans and its air.',
        };
    }
    if (Number(lostTime(worker)) >= 0.01) {
        return {
            tone: 'warn',
            label: 'Losing time',
            why: `${CAUSES[cause].label} for ${percent(part)} of the time`,
            advice: CAUSES[cause].advice,
        };
    }
    if (slow || worker.underperforming) {
        return {
            tone: 'warn',
            label: 'Slow',
            why: slow?.message ?? 'Its shares prove far less than it reports',
            advice: 'Look at its clocks, its stale shares, and what else uses the card.',
        };
    }
    return {tone: 'good', label: 'Working', why: ''};
}

/** @typedef {Device & {health: Health}} Examined */

/**
 * By name, each with its health.
 * @param {Device[]} workers
 * @param {Alert[]} alerts
 */
export function examine(workers, alerts) {
    const bySubject = groupBy(alerts, (alert) => alert.subject);
    return workers
        .map((worker) => ({...worker, health: healthOf(worker, bySubject.get(worker.name))}))
        .sort((a, b) => BY_NAME(a.name, b.name));
}
