// Posted jobs, and how far each has come.
import {get, now} from './api.js';
import {h} from './dom.js';
import * as format from './format.js';
import {ago, blank, command, csvButton, heading, meter, pager, pill, table} from './parts.js';

/** @type {Record<string, Tone>} */
const TONES = {running: 'busy', done: 'good', cancelled: 'quiet'};

/** @param {Job} job */
const isFactoring = (job) => job.algo === 'ecm';

/**
 * A job that stops at a solution has no end in sight, only an expected cost.
 * @param {Job} job
 */
function progress(job) {
    const ranged = isFactoring(job) || job.stop === 'all' ||
        Number(job.count) <= Number(job.difficulty);
    const seconds = ((job.ended ? Date.parse(job.ended) : now()) - Date.parse(job.created)) / 1000;
    if (job.state === 'done') {
        // Small factors are found with no curve, and so are not among the solutions.
        const found = job.solution_count || isFactoring(job);
        return [
            meter(1, 'Done'),
            `${found ? 'Took' : 'Found nothing in'} ${format.duration(seconds)}`,
        ];
    }
    const part = Number(job.searched) / Number(ranged ? job.count : job.difficulty) || 0;
    if (job.state === 'running' && job.decline_count) {
        return [
            meter(part, 'Progress'),
            `Declined by ${format.count(job.decline_count, 'worker')}`,
        ];
    }
    if (job.next_digits)
        return [meter(part, 'Progress'), `Looking for factors of ${job.next_digits} digits`];
    const whole = isFactoring(job) ? 'its curves' : ranged ? 'its range' : 'the expected work';
    const done = `${format.percent(part, 0)} of ${whole}`;
    if (job.state !== 'running' || part === 0)
        return [meter(part, 'Progress'), job.state === 'running' ? 'Not begun' : done];
    // However long an open search has run, a solution is as far off as at its start.
    const left = seconds / part * (ranged ? 1 - part : 1);
    return [meter(part, 'Progress'), `${done}, about ${format.duration(left)} to go`];
}

/** @type {Column<Job>[]} */
const COLUMNS = [
    {title: 'Job', cell: (job) => h('code', job.job)},
    {title: 'State', cell: (job) => pill(TONES[job.state], format.words(job.state))},
    {title: 'Progress', cell: (job) => h('span.progress', progress(job))},
    {
        title: 'Finds',
        cell: (job) => `${job.algo}, ${job.stop}`,
        minor: true,
    },
    {
        title: 'Difficulty',
        cell: (job) => job.difficulty ? format.hashes(job.difficulty) : '',
        numeric: true,
        minor: true,
    },
    {
        title: 'Searched',
        cell: (job) =>
            isFactoring(job)
                ? format.count(Number(job.searched), 'curve')
                : format.hashes(job.searched),
        numeric: true,
        minor: true,
    },
    {
        title: 'Solutions',
        cell: (job) => format.whole(job.solution_count),
        numeric: true,
        minor: true,
    },
    {title: 'Posted', cell: (job) => ago(job.created), numeric: true, minor: true},
];

/** @param {Job[]} jobs */
export const jobTable = (jobs) => table(COLUMNS, jobs);

/** @type {Page<{jobs: Job[], next: string|null}>} */
export const jobsPage = {
    title: 'Jobs',
    load: ({cursor}) => get('jobs', {cursor, limit: 50}),
    render: ({jobs, next}) => [
        heading('Posted jobs', csvButton('jobs')),
        h(
            'section.card',
            jobs.length ? [jobTable(jobs), pager(next)] : blank(
                'No job has been posted',
                'A posted job searches a template of your own, ahead of mining:',
                command('adit --data DIR jobs post --template HEX --difficulty 1e9'),
            ),
        ),
    ],
};
