// How each worker is, why, and what to try.
import {BY_NAME, CAUSES, groupBy, isRetired, losses, lostTime, shortfalls} from './farm.js';
import {now} from './api.js';
import {celsius, percent, since} from './format.js';

const LOSING = 0.01, SLOWER = 0.15, SETTLING_MS = 60000;

/** @typedef {{tone: Tone, label: string, why: string, advice?: string}} Health */

/**
 * @param {Device} worker
 * @returns {Health|undefined}
 */
function healthIfOut(worker) {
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
            why: 'Too many invalid claims, or a wrong residue',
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
 * @param {number} behind How far it is under its model's speed.
 * @returns {Health}
 */
function healthWhileUp(worker, alerts, behind) {
    const [cause, part] = losses(worker)[0] ?? [];
    const betweenBatches = worker.factoring && cause === 'other';
    const losing = Number(lostTime(worker)) >= LOSING && !betweenBatches &&
        `${CAUSES[cause].label} for ${percent(part)} of the time`;
    if (alerts.some((alert) => alert.kind === 'worker_hot')) {
        const why = (cause === 'too_hot' && losing) || `At ${celsius(worker.celsius)}`;
        return {tone: 'warn', label: 'Hot', why, advice: 'Look at its fans and its air.'};
    }
    if (losing)
        return {tone: 'warn', label: 'Losing time', why: losing, advice: CAUSES[cause].advice};
    if (worker.underperforming) {
        const advice = 'Look at its stale and duplicate shares, and undo any overclock.';
        return {tone: 'warn', label: 'Slow', why: 'Proves far less than it reports', advice};
    }
    const why = alerts.find((alert) => alert.kind === 'worker_slow')?.message ??
        (behind >= SLOWER ? `${percent(behind, 0)} slower than its model` : '');
    const advice = 'Look at its clocks, its power limit, and what else uses the card.';
    if (why)
        return {tone: 'warn', label: 'Slow', why, advice};
    return {tone: 'good', label: worker.factoring ? 'Factoring' : 'Working', why};
}

/** @typedef {Device & {health: Health}} Examined */

/**
 * By name, each with its health.
 * @param {Device[]} workers
 * @param {Summary} summary
 * @returns {Examined[]}
 */
export function examine(workers, {pool, alerts}) {
    const bySubject = groupBy(alerts, (alert) => alert.subject);
    // CPUs have their own numbers of threads, and posted jobs their own kernels.
    const behind = shortfalls(
        workers,
        ({name, first_seen, current_hashrate}) =>
            name.includes('/gpu') && !pool.jobs_running &&
                now() - Date.parse(first_seen) > SETTLING_MS
                ? current_hashrate
                : null,
    );
    return workers.map((worker) => {
        const own = bySubject.get(worker.name) ?? [];
        return {
            ...worker,
            health: healthIfOut(worker) ?? healthWhileUp(worker, own, behind(worker) ?? 0),
        };
    }).sort((a, b) => BY_NAME(a.name, b.name));
}
