// What each account is owed, and its part of each block.
import {addressOf} from './address.js';
import {get, getAll} from './api.js';
import {h} from './dom.js';
import * as format from './format.js';
import {ago, blank, card, csvButton, heading, pager, pill, table} from './parts.js';

/** @type {Record<string, Tone>} */
const TONES = {due: 'warn', paid: 'good', fee: 'quiet'};

/** @param {string|null} account */
const accountLink = (account) =>
    account ? h('a.prose', {href: addressOf('statements', {account})}, account) : 'The operator';

/** @type {Column<Balance>[]} */
const BALANCE_COLUMNS = [
    {title: 'Account', cell: (balance) => accountLink(balance.account)},
    {
        title: 'Address',
        cell: ({address}) => address ? h('code', address) : h('span.quiet', 'Not set'),
        minor: true,
    },
    {
        title: 'Due',
        cell: (balance) => h('b', format.amount(balance.due, balance.chain)),
        numeric: true,
    },
    {
        title: 'Paid',
        cell: (balance) => format.amount(balance.paid, balance.chain),
        numeric: true,
        minor: true,
    },
];

/** @type {Column<Payout>[]} */
const PAYOUT_COLUMNS = [
    {
        title: 'Height',
        cell: ({block, height}) =>
            h('a', {href: addressOf('statements', {block})}, format.whole(height)),
    },
    {title: 'Found', cell: (payout) => ago(payout.time), minor: true},
    {title: 'Account', cell: (payout) => accountLink(payout.account)},
    {title: 'Scheme', cell: (payout) => payout.scheme, minor: true},
    {
        title: 'State',
        cell: ({state, reference}) =>
            h('span', {title: reference}, pill(TONES[state], format.words(state))),
        minor: true,
    },
    {
        title: 'Part',
        cell: ({amount, reward}) =>
            format.percent(Number(reward) ? Number(amount) / Number(reward) : null),
        numeric: true,
        minor: true,
    },
    {title: 'Amount', cell: (payout) => format.amount(payout.amount, payout.chain), numeric: true},
];

/** @type {Page<{balances: Balance[], payouts: Payout[], next: string|null}>} */
export const statementsPage = {
    title: 'Statements',
    async load({account, block, cursor}) {
        const [balances, page] = await Promise.all([
            block ? [] : getAll('balances', {account}),
            get('payouts', {account, block, cursor, limit: 50}),
        ]);
        return {balances, ...page};
    },
    render({balances, payouts, next}, {account, block}) {
        const title = block
            ? 'Statement of one block'
            : account
            ? `Statements of ${account}`
            : 'Statements';
        return [
            heading(
                title,
                (block || account) && h('a', {href: addressOf('statements')}, 'Show them all'),
            ),
            balances.length > 0 &&
            card('Balances', csvButton('balances', {account}), table(BALANCE_COLUMNS, balances)),
            payouts.length
                ? card(
                    'Parts of blocks',
                    csvButton('payouts', {account, block}),
                    table(PAYOUT_COLUMNS, payouts),
                    block && payouts[0].root &&
                        h(
                            'p.quiet',
                            `The root of its ${format.whole(payouts[0].leaves)} shares is `,
                            h('code', payouts[0].root),
                        ),
                    pager(next),
                )
                : h(
                    'section.card',
                    blank(
                        account ? 'This account has no statements' : 'No statements yet',
                        'Each block gets one once it is final.',
                        h('a', {href: addressOf('blocks')}, 'See the blocks'),
                    ),
                ),
        ];
    },
};
