// The first page: whether all is well, and if not, where to look.
import {addressOf} from './address.js';
import {alertLink, troubles} from './alerts.js';
import {get, getAll} from './api.js';
import {dutyChart, getSeries, hashrateChart, RANGES} from './charts.js';
import {h} from './dom.js';
import {CAUSES, examine, hasDuty, isOut, isRetired, losses, lostTime} from './farm.js';
import * as format from './format.js';
import {heatMap} from './heatmap.js';
import {jobTable} from './jobs.js';
import {blank, card, choose, command, pill, switcher, table, tiles} from './parts.js';

/** @typedef {import('./farm.js').Examined} Examined */

const ALERTS_SHOWN = 4, LOSERS_SHOWN = 7, SERIOUS_LOSS = 0.05;

/** @param {ReturnType<typeof troubles>} all */
function alarm(all) {
    const rest = all.length - ALERTS_SHOWN;
    const lines = all.slice(0, ALERTS_SHOWN).map(alertLink);
    if (rest > 0)
        lines.push(h('a', {href: addressOf('alerts')}, `and ${rest} more`));
    return h(
        'section.verdict.bad',
        h('h1', `${format.count(all.length, 'thing')} to look at`),
        h('ul', lines.map((line) => h('li', line))),
    );
}

/**
 * An alert takes a while to begin, and "all is well" must be true meanwhile.
 * @param {Summary} summary
 * @param {Examined[]} workers
 */
function verdict(summary, workers) {
    const all = troubles(summary), {algo, upstream} = summary.pool;
    if (all.length)
        return alarm(all);
    const out = workers.filter(isOut).length;
    const losing = workers.filter((worker) => Number(lostTime(worker)) >= SERIOUS_LOSS).length;
    const worry = !workers.length
        ? 'No workers'
        : out
        ? `${format.count(out, 'worker')} just dropped out`
        : losing && upstream && `${format.count(losing, 'worker')} losing time`;
    const worth = upstream?.worthless ? ', whose blocks are worthless' : '';
    const work = upstream
        ? `The pool mines ${algo} on ${upstream.name}${worth}.`
        : 'The pool serves posted jobs.';
    return h(
        `section.verdict.${worry ? 'warn' : 'good'}`,
        h('h1', worry || 'All is well'),
        h('p', work),
    );
}

/**
 * @param {Pool} pool
 * @param {Device[]} workers
 */
function figures(pool, workers) {
    const [cause] = losses(pool)[0] ?? [], hosts = new Set(workers.map((worker) => worker.host));
    const up = workers.filter((worker) => !isOut(worker)).length;
    return tiles([
        ['Proven, last 10 min', format.rate(pool.hashrate), format.interval(pool)],
        [
            'Reported, last 10 min',
            format.rate(pool.reported_hashrate),
            `${format.rate(pool.current_hashrate)} now`,
        ],
        [
            'Duty cycle',
            format.percent(hasDuty(pool) ? pool.duty_cycle : null),
            cause ? `Most lost: ${CAUSES[cause].label.toLowerCase()}` : 'Nothing lost',
        ],
        [
            'Workers up',
            `${up} of ${workers.length}`,
            `on ${format.count(hosts.size, 'host')}`,
        ],
        [
            'Power',
            format.power(pool.mean_watts),
            pool.hashes_per_joule ? format.efficiency(pool.hashes_per_joule) : 'No readings',
        ],
        [
            'Blocks',
            format.whole(pool.blocks),
            pool.luck ? `Luck ${format.percent(pool.luck, 0)}` : 'None yet',
        ],
    ]);
}

/** @param {Examined[]} workers */
function losers(workers) {
    const ailing = workers.filter(({health}) => health.tone !== 'good')
        .sort((a, b) => Number(lostTime(b)) - Number(lostTime(a)));
    const all = h(
        'a',
        {href: addressOf('workers', {sort: 'duty', group: 'none'})},
        ailing.length > LOSERS_SHOWN ? `${ailing.length - LOSERS_SHOWN} more` : 'All workers',
    );
    const rows = ailing.slice(0, LOSERS_SHOWN)
        .map(({name, health}) =>
            h(
                'li',
                h(
                    'a',
                    {href: addressOf('worker', {name})},
                    h('b', name),
                    pill(health.tone, health.label),
                    h('span.quiet', health.why),
                ),
            )
        );
    return card(
        'Losing the most',
        all,
        rows.length
            ? h('ol.losers', rows)
            : h('p.gap', 'No worker has lost even 1% of the last ten minutes.'),
    );
}

/** @param {Upstream} upstream */
function upstreamState({state, mined, warning}) {
    if (state !== 'ready')
        return pill('bad', format.words(state));
    return pill(warning ? 'warn' : mined ? 'good' : 'quiet', mined ? 'Mining' : 'Standing by');
}

/** @type {Column<Upstream>[]} */
const UPSTREAM_COLUMNS = [
    {title: 'Upstream', cell: ({name}) => h('b', name)},
    {title: 'Kind', cell: ({kind}) => kind, minor: true},
    {
        title: 'State',
        cell: (row) => [upstreamState(row), h('span.prose', ` ${row.cause ?? row.warning ?? ''}`)],
    },
    {title: 'For', cell: (row) => format.since(row.since), numeric: true, minor: true},
    {title: 'Next block', cell: (row) => format.whole(row.height), numeric: true, minor: true},
    {title: 'Difficulty', cell: (row) => format.hashes(row.difficulty), numeric: true, minor: true},
    {title: 'Job age', cell: (row) => format.duration(row.job_age_seconds), numeric: true},
];

export const noWorkers = () =>
    blank(
        'Start a worker',
        'On each host that is to work for this pool, with a copy of worker.token from the data folder:',
        command(
            `adit-worker --server ${
                new URL('.', location.href).href.slice(0, -1)
            } --token-file worker.token`,
        ),
    );

/** @type {Page<{workers: Device[], series: Series, upstreams: Upstream[], jobs: Job[]}>} */
export const overviewPage = {
    title: 'Overview',
    async load(view) {
        const [workers, upstreams, {jobs}] = await Promise.all([
            getAll('workers'),
            getAll('upstreams'),
            get('jobs', {state: 'running', limit: 5}),
        ]);
        return {
            workers,
            upstreams,
            jobs,
            series: await getSeries(choose(RANGES, view.range), workers),
        };
    },
    render({workers, series, upstreams, jobs}, view, summary) {
        const expected = examine(workers.filter((worker) => !isRetired(worker)), summary.alerts);
        const range = () => switcher('range', RANGES, choose(RANGES, view.range));
        return [
            verdict(summary, expected),
            figures(summary.pool, expected),
            expected.length
                ? h('div.split.wide', heatMap(expected, view.colour), losers(expected))
                : h('section.card', noWorkers()),
            workers.length > 0 &&
            h(
                'div.split',
                card('Hashrate', range(), hashrateChart(series)),
                card('Duty cycle and lost time', range(), dutyChart(series)),
            ),
            card(
                'Upstreams',
                null,
                upstreams.length ? table(UPSTREAM_COLUMNS, upstreams) : h(
                    'p.gap',
                    'There is none, so only posted jobs are served. Name a node in the settings file to mine.',
                ),
            ),
            jobs.length > 0 &&
            card('Running jobs', h('a', {href: addressOf('jobs')}, 'All jobs'), jobTable(jobs)),
        ];
    },
};
